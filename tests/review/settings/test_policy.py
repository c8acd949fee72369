import pytest

from profiles.models import Project
from profiles.policy.parsing import DEFAULT_SOURCE
from profiles.projects import publish_policy
from tests.support.browsing import assert_accessible, sign_in
from tests.support.reviewing import object_to
from tests.support.staff import console_url

RENAMED = DEFAULT_SOURCE.replace("{en: Name, zh: 称呼}", "{en: Nickname, zh: 昵称}")
BROKEN = DEFAULT_SOURCE.replace("      max_items: 2\n", "      max_items: lots\n", 1)
BROKEN_LINE = BROKEN.splitlines().index("      max_items: lots") + 1


def send(admin, project, source, *buttons, base=1):
    """As a browser does, with CRLF line ends."""
    fields = {"source": source.replace("\n", "\r\n"), "base": base} | dict.fromkeys(buttons, "")
    return admin.post(console_url(project, "policy"), fields, follow=True)


def in_force(project):
    return Project.objects.get(pk=project.pk).policy_version


def changed(page):
    lines = page.context["changes"]
    return [(line.kind, line.text.strip()) for line in lines if line.kind in ("added", "removed")]


def test_checking_shows_only_the_changed_lines_and_saves_nothing(project, admin):
    assert changed(send(admin, project, RENAMED)) == [
        ("removed", "label: {en: Name, zh: 称呼}"),
        ("added", "label: {en: Nickname, zh: 昵称}"),
    ]
    assert in_force(project) == 1


def test_publishing_makes_the_next_version_with_its_author(project, admin):
    assert "Version 2 is now in force" in send(admin, project, RENAMED, "publish").text

    version = project.policy_versions.get(number=2)
    assert (version.source, version.author) == (RENAMED, admin.user.email)
    assert len(changed(admin.get(console_url(project, "policy_version", 2)))) == 2


def test_an_unchanged_draft_makes_no_version(project, admin):
    assert "the same as the policy" in send(admin, project, DEFAULT_SOURCE, "publish").text
    assert in_force(project) == 1


def test_a_fault_names_its_line_and_the_draft_is_kept(project, admin):
    page = send(admin, project, BROKEN, "publish")

    assert f"Line {BROKEN_LINE}<" in page.text
    assert "max_items: lots" in page.text
    assert in_force(project) == 1


@pytest.mark.parametrize("source", ["", "\0", "- a list", "a: [", "\x07", "a: " + "[" * 5000])
def test_what_is_not_a_policy_is_refused(project, admin, source):
    page = send(admin, project, source, "publish")

    assert page.context.get("faults") or page.context["errors"]
    assert in_force(project) == 1


def test_a_colleagues_version_is_not_overwritten_unseen(project, admin):
    publish_policy(project, DEFAULT_SOURCE + "# Grace's note\n", author="grace@example.com")

    assert send(admin, project, BROKEN, "publish").context["base"] == "1"
    page = send(admin, project, RENAMED, "publish")
    assert "grace@example.com published version 2" in page.text
    assert ("removed", "# Grace's note") in changed(page)
    assert in_force(project) == 2

    send(admin, project, RENAMED, "publish", base=page.context["base"])
    assert in_force(project) == 3


def test_an_old_version_is_restored_as_a_draft(project, admin):
    publish_policy(project, RENAMED)
    page = admin.get(console_url(project, "policy_restore", 1))

    assert (page.context["source"], page.context["base"]) == (DEFAULT_SOURCE, 2)
    assert in_force(project) == 2


def test_an_admin_jumps_to_a_fault_mends_it_and_publishes(page, live_server, project, admin):
    asked = []
    page.on("dialog", lambda dialog: (asked.append(dialog.type), dialog.accept()))
    sign_in(page, live_server, admin)
    page.goto(live_server.url + console_url(project, "policy"))
    page.locator("#source").evaluate("(editor, text) => editor.value = text", BROKEN)
    page.get_by_role("button", name="Check").click()

    page.get_by_role("link", name=f"Line {BROKEN_LINE}").click()
    assert_accessible(page)
    page.keyboard.insert_text("      max_items: 7")
    page.get_by_role("button", name="Publish").click()

    page.get_by_text("Version 2 is now in force").wait_for()
    assert project.policy_versions.get(number=2).source == BROKEN.replace(": lots", ": 7")
    assert asked == ["confirm"]


@pytest.mark.parametrize(
    ("written", "mistake", "english", "chinese"),
    [
        (
            "half_life: never",
            "half_life: soon",
            "half_life: Write “never”, or a duration. A",
            "单位",
        ),
        ("drop_below:", "drop_under:", "limits.drop_under: No setting has this name", "拼写"),
        ("drop_below: 0.5", "drop_below: half", "limits.drop_below: Write a number.", "数字"),
        ("max_items: 2", "max_items: lots", "max_items: Write a whole number.", "整数"),
        ("drop_below: 0.5", "drop_below: 5", "This must be at most 1.", "不能大于 1"),
        ("max_items: 2", "max_items: 0", "This must be at least 1.", "不能小于 1"),
        ("half_life: never", "half_life: 0d", "more than zero", "大于零"),
        ("per_scene: false", "per_scene: maybe", "Write true or false.", "true 或 false"),
        ("values: single", "values: one", "one of these: single, many.", "之一：single, many"),
        ("    gender:", "    Gender:", "small letters", "小写字母"),
        ("{en: Name, zh: 称呼}", "Name", "label: Write settings here", "名称: 值"),
        ("Goes by {value}", "Goes by", "each template needs {value}", "都必须包含 {value}"),
        ("    gender:", "    name:", "name is repeated", "name 重复"),
        ("sensitivity: health", "sensitivity: moods", "moods is not among", "moods 不在"),
        ("    gender:", "\tgender:", "no tabs", "制表符"),
        ("{en: Name, zh: 称呼}", "{en: Name", "brackets", "括号"),
        ("drop_below: 0.5", "drop_below: 2027-02-31", "impossible date", "不存在的日期"),
    ],
)
def test_a_mistake_is_one_fault_in_plain_words(
    project, admin, settings, written, mistake, english, chinese
):
    draft = DEFAULT_SOURCE.replace(written, mistake, 1)
    for language, words in (("en", english), ("zh-hans", chinese)):
        admin.cookies[settings.LANGUAGE_COOKIE_NAME] = language
        (fault,) = send(admin, project, draft).context["faults"]
        assert words in fault.text


def test_a_users_dispute_is_not_counted_as_the_policys_doing(api, project, admin):
    object_to(api, api.write("basic.home", "Leeds"))
    assert "open proposal" not in admin.get(console_url(project, "policy")).text
