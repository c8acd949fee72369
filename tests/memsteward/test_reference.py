from django.core.management import call_command


def test_the_schema_is_valid_and_complete(tmp_path):
    call_command("spectacular", "--validate", "--fail-on-warn", file=tmp_path / "schema.yaml")
    assert "/api/v1/recall:" in (tmp_path / "schema.yaml").read_text()


def test_the_reference_works_under_the_content_policy_with_nothing_from_elsewhere(
    live_server, page
):
    fetched, complaints = [], []
    page.on("request", lambda request: fetched.append(request.url))
    page.on("console", lambda line: line.type == "error" and complaints.append(line.text))

    answer = page.goto(f"{live_server.url}/docs")
    page.locator("[data-path='/api/v1/recall']").click()
    page.get_by_role("button", name="Try it out").wait_for()

    assert "default-src 'self'" in answer.headers["content-security-policy"]
    assert complaints == []
    assert [url for url in fetched if not url.startswith((live_server.url, "data:"))] == []
