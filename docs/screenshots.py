"""Make the manual's pictures from the demo: uv run python -m docs.screenshots"""

import secrets
import shutil
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from tests.support.stack import Stack

IMAGES = Path(__file__).with_name("images")
DEMO = "Demo (sample data)"


def main() -> None:
    IMAGES.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as folder, Stack(Path(folder, "home")) as stack:
        stack.start("--demo")
        stack.key = stack.create_key(DEMO)
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            console = browser.new_page(viewport={"width": 1280, "height": 760})
            stack.sign_in(console)
            console.get_by_role("link", name="Choose a password").click()
            console.get_by_label("Email").fill("admin@example.com")
            password = secrets.token_urlsafe()
            for field in console.locator("input[type=password]").all():
                field.fill(password)
            console.locator("input[type=password]").last.press("Enter")
            console.get_by_text("Your password is set.").wait_for()
            for name in ("Queue", "Insights"):
                console.get_by_role("link", name=name, exact=True).first.click()
                console.wait_for_load_state("networkidle")
                console.screenshot(path=IMAGES / f"{name.lower()}.png")

            phone = browser.new_page(viewport={"width": 390, "height": 900})
            phone.goto(stack.call("POST", "portal-links", {"user_id": "sample-sam"})[1]["url"])
            phone.get_by_role("button", name="Open my memories").click()
            phone.locator(".memory summary").first.click()
            phone.screenshot(path=IMAGES / "my-memories.png")


if __name__ == "__main__":
    main()
