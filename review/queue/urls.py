from django.urls import path

from review.models import Kind
from review.queue import bulk, desk, overview

urlpatterns = [
    path("queue/", desk.desk, name="queue"),
    path("queue/list/", overview.listing, name="queue_list"),
    path("queue/counts/", overview.counts, name="queue_counts"),
    path("queue/lease/", desk.renew, name="queue_lease"),
    path("queue/batches/", bulk.new_batch, name="batches"),
    path("queue/batches/<uuid:batch_id>/", bulk.batch, name="batch"),
    path("conflicts/", desk.desk, {"kind": Kind.CONFLICT}, name="conflicts"),
]
