from django.urls import path

from privacy.api import consents, erasures, export
from privacy.erasure import pages

urlpatterns = [
    path("api/v1/erasures", erasures.ErasureList.as_view()),
    path("api/v1/erasures/<uuid:erasure_id>", erasures.ErasureDetail.as_view()),
    path("api/v1/consents", consents.Consents.as_view()),
    path("api/v1/users/export", export.UserExport.as_view()),
    path(".well-known/jwks.json", pages.jwks, name="receipt_keys"),
    path("receipts/", pages.check_receipt, name="receipt_check"),
    path("receipts/<uuid:erasure_id>/receipt.jws", pages.receipt_file, name="receipt_file"),
    path("receipts/<uuid:erasure_id>/", pages.receipt, name="receipt"),
]
