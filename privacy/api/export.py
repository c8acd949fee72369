from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from privacy.export import FORMAT, export_subject
from profiles.api.base import ApiView
from profiles.api.fields import UserQuerySerializer
from profiles.models import ApiKey


class UserExport(ApiView):
    scopes = {"GET": ApiKey.Scope.PRIVACY}

    @extend_schema(
        operation_id="export_user",
        tags=["privacy"],
        parameters=[UserQuerySerializer],
        responses=OpenApiTypes.OBJECT,
    )
    def get(self, request: Request) -> Response:
        """Everything held about one user, to answer a request for access."""
        user_id = self.query(UserQuerySerializer)["user_id"]
        if subject := self.subject(user_id):
            return Response(export_subject(subject))
        return Response({"format": FORMAT, "user_id": user_id, "memories": [], "records": {}})
