from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
import time_machine
from django.contrib.auth import get_user
from django.db import connection, connections
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from review.models import Role
from tests.support.staff import PASSWORD, console_url, password_twice, staff_client


def invite(admin, project, email, role=Role.REVIEWER):
    page = admin.post(console_url(project, "members"), {"email": email, "role": role})
    return page.context["link"]


def change(admin, project, member, **fields):
    membership = project.memberships.get(user=member.user)
    return admin.post(console_url(project, "change_member", membership.pk), fields, follow=True)


def admins(project):
    return project.memberships.filter(role=Role.ADMIN).count()


def test_an_invited_person_chooses_a_password_and_joins_with_that_role(client, project, admin):
    link = invite(admin, project, "Ada@Example.com", Role.ANALYST)
    assert "Join Shop" in client.get(link).text

    page = client.post(link, password_twice() | {"email": "other@example.com"}, follow=True)

    assert page.request["PATH_INFO"] == console_url(project, "home")
    assert get_user(client).email == "ada@example.com"
    assert get_user(client).memberships.get().role == Role.ANALYST
    assert Client().post(link, password_twice()).status_code == 404


def test_an_invitation_never_opens_an_existing_account(project, admin, outsider):
    link = invite(admin, project, outsider.user.email)

    for holder in (Client(), admin):
        answer = holder.post(link, password_twice("something else entirely"))
        assert answer.url.startswith("/accounts/login/")
        assert not get_user(holder).is_authenticated

    assert get_user(outsider).check_password(PASSWORD)
    assert outsider.post(link, follow=True).request["PATH_INFO"] == console_url(project, "home")


def test_an_invitation_ends_when_replaced_withdrawn_or_a_week_old(client, project, admin):
    replaced, link = (invite(admin, project, "ada@example.com") for _ in range(2))
    assert client.get(replaced).status_code == 404
    with time_machine.travel(timezone.now() + timedelta(days=8)):
        assert client.get(link).status_code == 404
    assert client.get(link).status_code == 200

    admin.post(console_url(project, "withdraw_invitation", project.invitations.get().pk))
    assert client.get(link).status_code == 404


def test_a_removed_admins_invitations_go_with_them(client, project, admin):
    leaver = staff_client(project, Role.ADMIN)
    link = invite(leaver, project, "back.door@example.com", Role.ADMIN)

    change(admin, project, leaver, remove="")

    assert client.get(link).status_code == 404
    assert leaver.get(console_url(project, "home")).status_code == 404


def test_inviting_a_member_is_refused(project, admin, reviewer):
    fields = {"email": reviewer.user.email, "role": Role.ADMIN}
    assert "is already a member" in admin.post(console_url(project, "members"), fields).text


def test_a_new_role_counts_at_once(project, admin, reviewer):
    assert "Settings" not in reviewer.get(console_url(project, "home")).text
    change(admin, project, reviewer, role=Role.ADMIN)
    assert "Settings" in reviewer.get(console_url(project, "home")).text


@pytest.mark.parametrize("fields", [{"remove": ""}, {"role": Role.ANALYST}])
def test_the_last_admin_cannot_step_down_until_there_is_another(project, admin, fields):
    assert "A project needs an admin" in change(admin, project, admin, **fields).text
    assert admins(project) == 1

    staff_client(project, Role.ADMIN)
    assert change(admin, project, admin, **fields).status_code == 200
    assert admins(project) == 1


def test_a_superuser_can_remove_a_last_admin_who_has_left(project, admin, superuser):
    change(superuser, project, admin, remove="")
    assert admins(project) == 0


@pytest.mark.django_db(transaction=True)
def test_admins_who_all_leave_at_once_leave_one_behind(project):
    def leave(admin):
        change(admin, project, admin, remove="")
        connections.close_all()

    everyone = [staff_client(project, Role.ADMIN) for _ in range(6)]
    with ThreadPoolExecutor(len(everyone)) as pool:
        list(pool.map(leave, everyone))

    assert admins(project) == 1


def test_queries_do_not_grow_with_the_members(project, admin, django_assert_max_num_queries):
    admin.get(url := console_url(project, "members"))
    with CaptureQueriesContext(connection) as alone:
        admin.get(url)
    budget = len(alone)
    for role in Role:
        invite(admin, project, f"{role}@example.org")
        staff_client(project, role)

    with django_assert_max_num_queries(budget):
        admin.get(url)
