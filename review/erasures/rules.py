"""How long a project takes to answer a request, and how long it keeps inactive users."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from privacy.erasure.inactivity import inactive
from privacy.models import ErasureRules
from review.access.permissions import ConsoleRequest, Permission, console_view
from review.erasures.forms import RulesForm


@console_view(Permission.ERASE)
def erasure_rules(request: ConsoleRequest) -> HttpResponse:
    rules = ErasureRules.of(request.project)
    form = RulesForm(request.POST or None, initial=vars(rules))
    doomed = 0
    if form.is_valid():
        days = form.cleaned_data["inactive_days"]
        if days and days != rules.inactive_days:
            doomed = inactive(request.project, days).count()
        # A limit that erases people at once is confirmed by typing how many.
        if not doomed or request.POST.get("typed", "").strip() == str(doomed):
            ErasureRules(project=request.project, **form.cleaned_data).save()
            messages.success(request, _("The rules are saved."))
            return redirect("console:erasure_rules", request.project.pk)
    return render(request, "erasures/rules.html", {"form": form, "doomed": doomed})
