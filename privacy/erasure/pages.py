"""What anybody may see: the public keys, and a receipt whose address or text they hold."""

from typing import Any
from uuid import UUID

from django import forms
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, render
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_safe

from privacy.erasure import audit, presenting, signing, tokens
from privacy.models import Erasure


class ReceiptForm(forms.Form):
    receipt = forms.CharField(
        label=_("Receipt"),
        help_text=_("Paste the whole text of the receipt file."),
        max_length=100_000,
        widget=forms.Textarea(attrs={"rows": 8, "class": "mono", "spellcheck": "false"}),
    )

    def clean_receipt(self) -> str:
        # Mail programs wrap long lines.
        token = "".join(self.cleaned_data["receipt"].split())
        try:
            tokens.verified(token, signing.public_keys(), tokens.RECEIPT)
        except tokens.NotGenuine:
            message = _("This is not a receipt from this service, or it has been changed.")
            raise forms.ValidationError(message) from None
        return token


@require_safe
def jwks(request: HttpRequest) -> JsonResponse:
    headers = {"Access-Control-Allow-Origin": "*", "Cache-Control": "no-cache"}
    return JsonResponse({"keys": signing.public_keys()}, headers=headers)


@require_safe
def receipt(request: HttpRequest, erasure_id: UUID) -> HttpResponse:
    erasure = get_object_or_404(Erasure, id=erasure_id)
    if erasure.receipt:
        return receipt_page(request, erasure.receipt)
    if request.headers.get("HX-Request") and erasure.status == Erasure.Status.QUEUED:
        return HttpResponse(status=204)
    return render(request, "receipts/waiting.html", {"erasure": erasure})


@require_safe
def receipt_file(request: HttpRequest, erasure_id: UUID) -> HttpResponse:
    erasure = get_object_or_404(Erasure.objects.exclude(receipt=""), id=erasure_id)
    headers = {"Content-Disposition": f'attachment; filename="receipt-{erasure.id}.jws"'}
    return HttpResponse(erasure.receipt, content_type="application/jose", headers=headers)


def check_receipt(request: HttpRequest) -> HttpResponse:
    form = ReceiptForm(request.POST or None)
    if form.is_valid():
        return receipt_page(request, form.cleaned_data["receipt"])
    return render(request, "receipts/check.html", {"form": form})


def receipt_page(request: HttpRequest, token: str) -> HttpResponse:
    """Everything but the recipients' later acknowledgements is read from the signed text."""
    try:
        claims = tokens.verified(token, signing.public_keys(), tokens.RECEIPT)
    except tokens.NotGenuine:
        return render(request, "receipts/check.html", {"form": ReceiptForm({"receipt": token})})
    erasure = Erasure.objects.filter(id=claims["jti"]).first()
    target = claims["scope"]["name"]
    signed: list[dict[str, Any]] = [
        each | {"acknowledged_at": presenting.moment(each["acknowledged_at"])}
        for each in claims["recipients"]
    ]
    if erasure:
        target = presenting.target_label(erasure.project.policy, erasure.scope, target)
    context = presenting.receipt_context(claims) | {
        "erasure": erasure,
        "target": target,
        "recipients": (list(erasure.recipients.all()) if erasure else []) or signed,
        "ledger_fault": audit.ledger_fault(token, claims),
    }
    return render(request, "receipts/receipt.html", context)
