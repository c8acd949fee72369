"""Opens every URL as each role, as another project's staff, and signed out."""

import pytest
from django.conf import settings
from django.test import Client
from django.urls import reverse

from review.access.permissions import GRANTS, Permission
from review.models import Role
from tests.support.routes import CONSOLE_ROUTES, ROUTES
from tests.support.staff import staff_client

OTHER_ROUTES = [route for route in ROUTES if not route.permission]
console_routes = pytest.mark.parametrize("route", CONSOLE_ROUTES, ids=str)


def both_methods(client, url):
    return [client.get(url), client.post(url)]


def sends_to_sign_in(response):
    return response.status_code == 302 and response.url.startswith(reverse("account_login"))


def test_every_url_inside_a_project_names_a_permission():
    inside = [route for route in ROUTES if route.template.startswith("console/<")]
    assert len(inside) > 5
    assert [str(route) for route in inside if not route.permission] == []


def test_every_argument_of_a_console_url_has_a_supplier():
    missing = [
        f"{name} of {route.name}"
        for route in CONSOLE_ROUTES
        for name in route.own_arguments
        if not route.supplier(name)
    ]
    assert not missing, "add them to tests/support/url_arguments.py"


def test_analysts_have_no_permission_that_shows_an_individual():
    individual = {Permission.VIEW_PEOPLE, Permission.REVIEW, Permission.ERASE, Permission.MANAGE}
    assert not GRANTS[Role.ANALYST] & individual


@console_routes
def test_strangers_and_visitors_learn_nothing(route, project, outsider):
    url = route.url(project, route.arguments(project))

    assert all(map(sends_to_sign_in, both_methods(Client(), url)))
    assert [answer.status_code for answer in both_methods(outsider, url)] == [404, 404]


@console_routes
def test_each_role_gets_only_what_it_is_granted(route, project):
    url = route.url(project, route.arguments(project))

    for role in Role:
        client = staff_client(project, role)
        if route.permission not in GRANTS[role]:
            assert [answer.status_code for answer in both_methods(client, url)] == [403, 403], role
            continue
        page = client.get(url)
        assert page.status_code in (200, 302, 405), role
        assert not sends_to_sign_in(page), role
        assert "no-store" in page["Cache-Control"]
        assert "default-src 'self'" in page["Content-Security-Policy"]
        assert "unsafe" not in page["Content-Security-Policy"]


def test_analysts_see_no_individual_and_nobody_sees_raw_markup(project, api, admin, analyst):
    user_id = "<i>quillon</i>"
    api.write("preference.food", "<i>zabaglione</i>", user_id=user_id)
    api.write("basic.home", "<i>Zermatt</i>", user_id=user_id, confidence=0.6)
    api.recall("<i>zabaglione</i>", user_id=user_id)
    traces = ["quillon", "zabaglione", "Zermatt", str(api.subject(user_id).pk)]

    for route in CONSOLE_ROUTES:
        url = route.url(project, route.arguments(project))
        seen = analyst.get(url, follow=True).getvalue().decode(errors="replace")
        assert not [trace for trace in traces if trace in seen], url
        page = admin.get(url, follow=True)
        if page["Content-Type"].startswith("text/html"):
            assert not [trace for trace in traces if f"<i>{trace}" in page.text], url


@console_routes
def test_an_empty_post_is_handled_and_needs_the_csrf_token(route, project, admin):
    url = route.url(project, route.arguments(project))
    forged = Client(enforce_csrf_checks=True)
    forged.cookies = admin.cookies

    assert forged.post(url).status_code == 403
    assert admin.post(url).status_code < 500


@pytest.mark.parametrize(
    "route",
    [route for route in CONSOLE_ROUTES if any(n.endswith("id") for n in route.own_arguments)],
    ids=str,
)
def test_an_id_from_another_project_is_not_found(route, project, outsider):
    theirs = outsider.user.memberships.get().project
    answers = both_methods(outsider, route.url(theirs, route.arguments(project)))

    assert {answer.status_code for answer in answers} - {405} == {404}


@pytest.mark.parametrize("route", OTHER_ROUTES, ids=str)
def test_outside_the_console_only_public_urls_answer_visitors(route, project, outsider):
    url = route.url(project, route.arguments(project))
    staff = [outsider, *(staff_client(project, role) for role in Role)]
    # A staff session is no API key.
    for_programs = url.startswith(tuple(settings.MACHINE_PATHS))

    for client in [visitor := Client(), *staff]:
        for answer in both_methods(client, url):
            assert answer.status_code != 500
            if not route.is_public and (client is visitor or for_programs):
                assert sends_to_sign_in(answer) or answer.status_code in (401, 403, 404, 405, 410)
