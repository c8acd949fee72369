"""What anybody may see: the public keys, and a receipt whose address they were given."""

from uuid import UUID

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404
from django.views.decorators.http import require_safe

from privacy.erasure import signing
from privacy.models import Erasure


@require_safe
def jwks(request: HttpRequest) -> JsonResponse:
    headers = {"Access-Control-Allow-Origin": "*", "Cache-Control": "no-cache"}
    return JsonResponse({"keys": signing.public_keys()}, headers=headers)


@require_safe
def receipt(request: HttpRequest, erasure_id: UUID) -> HttpResponse:
    erasure = get_object_or_404(Erasure, id=erasure_id)
    return HttpResponse(erasure.receipt or erasure.status, content_type="text/plain")
