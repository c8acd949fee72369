from typing import Any

from django import forms
from django.contrib.auth.forms import SetPasswordForm
from django.contrib.auth.models import User
from django.utils.translation import gettext_lazy as _


class ChoosePasswordForm(SetPasswordForm):  # type: ignore[type-arg]
    """Also asks for an address, of an account that has none yet."""

    email = forms.EmailField(
        label=_("Email"), max_length=150, widget=forms.EmailInput({"autocomplete": "username"})
    )
    field_order = ["email"]

    def __init__(self, user: User, *args: Any, **kwargs: Any) -> None:
        super().__init__(user, *args, **kwargs)
        self.fields["email"].initial = user.email
        self.fields["email"].disabled = bool(user.email)
        self.fields["new_password1"].label = _("Password")
        self.fields["new_password1"].help_text = _("At least 12 characters.")
        self.fields["new_password2"].label = _("Password again")
        self.fields["new_password2"].help_text = ""

    def clean_email(self) -> str:
        email: str = self.cleaned_data["email"].lower()
        if User.objects.filter(username=email).exclude(pk=self.user.pk).exists():
            raise forms.ValidationError(_("Another account has this address."))
        return email

    def save(self, commit: bool = True) -> User:
        self.user.username = self.user.email = self.cleaned_data["email"]
        user: User = super().save(commit)
        return user
