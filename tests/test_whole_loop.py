"""One fact from chat to receipt, through `up` as a process and a real browser."""

import jwt
from playwright.sync_api import expect

from tests.support.stack import Stack, eventually, fetch, still_running

STORIES = {
    "ada": (
        "I think I might like jazz.",
        "jazz",
        "What music shall I put on?",
        "Likes opera",
        "opera",
    ),
    "林晓": ("我好像有点喜欢爵士乐。", "爵士乐", "放点什么音乐好？", "喜欢昆曲", "昆曲"),
}


def test_a_fact_goes_through_the_worker_review_recall_correction_and_erasure(tmp_path, browser):
    with Stack(tmp_path / "home") as stack:
        stack.start()
        stack.key = stack.create_key()
        console = browser.new_page()
        stack.sign_in(console)
        for user_id, story in STORIES.items():
            follow(stack, console, browser.new_page(), user_id, *story)
        logs, processes = stack.logs(), stack.processes()
    assert not any(word in logs for word in ("jazz", "爵士乐", "林晓", stack.key))
    assert still_running(processes) == []


def follow(stack, console, phone, user_id, said, word, query, correction, new_word):
    def call(method, path, **body):
        status, answer = stack.call(
            method, path, {"user_id": user_id, **body} if method == "POST" else None
        )
        assert status < 300, answer
        return answer

    def context():
        return call("POST", "recall", query=query)["context"]

    # Five messages fill a batch, so the worker takes it without waiting.
    turns = [
        {"role": "user", "content": text} for text in (said, "1 + 1?", "2 + 2?", "3 + 3?", "4 + 4?")
    ]
    intake = call("POST", "messages", messages=turns)
    assert intake["status"] == "queued"
    eventually(lambda: call("GET", f"intakes/{intake['id']}")["status"] == "done")
    assert word not in context()

    console.goto(f"{stack.url}/console/")
    console.get_by_role("link", name="Queue", exact=True).click()
    expect(console.locator("mark")).to_contain_text(word)
    console.get_by_role("button", name="Approve").first.click()
    eventually(lambda: word in context())

    phone.goto(call("POST", "portal-links")["url"])
    phone.locator("button.primary").click()
    phone.locator("summary", has_text=word).click()
    phone.locator(".memory input[name=text]").fill(correction)
    phone.locator("button[value=correct]").click()
    expect(phone.locator("summary", has_text=new_word)).to_be_visible()
    assert (new_word in context(), word in context()) == (True, False)

    erasure = call("POST", "erasures")
    assert new_word not in context()
    receipt = eventually(lambda: call("GET", f"erasures/{erasure['id']}")["receipt"])
    keys = jwt.PyJWKSet.from_dict(fetch("GET", f"{stack.url}/.well-known/jwks.json")[1])
    key = keys[jwt.get_unverified_header(receipt)["kid"]]
    assert erasure["id"] in str(jwt.decode(receipt, key, algorithms=["EdDSA"]))
