import pytest
from django.test import Client

from tests.support.staff import console_url


def create(admin, project, *scopes):
    return admin.post(console_url(project, "api_keys"), {"name": "Bot", "scopes": scopes})


def status_with(secret, path="memories?user_id=ada"):
    headers = {"Authorization": f"Bearer {secret}"}
    return Client().get(f"/api/v1/{path}", headers=headers).status_code


def test_a_key_is_shown_once_and_does_only_what_its_scopes_allow(project, admin):
    page = create(admin, project, "read")
    secret = page.context["secret"]

    assert secret in page.text
    assert secret not in admin.get(console_url(project, "api_keys")).text
    assert (status_with(secret), status_with(secret, "policy")) == (200, 403)


@pytest.mark.parametrize("scopes", [(), ("everything",)])
def test_a_key_needs_a_real_scope(project, admin, scopes):
    assert create(admin, project, *scopes).context["form"].has_error("scopes")
    assert not project.api_keys.exists()


def test_both_keys_work_during_a_rotation_and_then_only_the_new(project, clock, admin):
    old = create(admin, project, "read").context["secret"]
    rotate = console_url(project, "rotate_key", project.api_keys.get().pk)
    new = admin.post(rotate, {"hours": 1}).context["secret"]
    assert (status_with(old), status_with(new)) == (200, 200)

    clock.advance(minutes=61)
    assert (status_with(old), status_with(new), status_with(new, "policy")) == (401, 200, 403)


def test_a_resent_rotation_makes_no_third_key(project, admin, api):
    for _ in range(2):
        admin.post(console_url(project, "rotate_key", api.key.pk), {"hours": 24})
    assert project.api_keys.count() == 2


@pytest.mark.parametrize("action", ["revoke_key", "rotate_key"])
def test_a_leaked_key_is_stopped_at_once(project, admin, api, action):
    assert status_with(api.secret) == 200
    admin.post(console_url(project, action, api.key.pk), {"hours": 0})
    assert status_with(api.secret) == 401
