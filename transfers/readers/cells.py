"""Users, roles and words, as any format gives them."""

import re
import unicodedata
from functools import lru_cache
from typing import Any

from profiles.api.intakes import MAX_MESSAGE_LENGTH
from transfers.faults import BadRow
from transfers.options import Options

USER, ASSISTANT, NOBODY = "user", "assistant", ""
ROLE_WORDS = {
    USER: "user human customer client visitor guest member enduser prompter contact me u q "
    "question in inbound incoming 用户 用戶 客户 客戶 顾客 顧客 访客 訪客 买家 会员 我 问",
    ASSISTANT: "assistant ai bot chatbot gpt chatgpt claude bard bing gemini model agent support "
    "operator staff a answer out outbound outgoing aiassistant 助手 助理 ai助手 机器人 機器人 客服 "
    "智能客服 人工客服 坐席 卖家 答",
    NOBODY: "system developer tool function functioncall observation ipython note 系统 系統 工具",
}
UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
COLOUR_CODE = re.compile(r"\x1b\[[\d;]*m")
ROUNDED = re.compile(r"\d[.,]\d+E\+\d+", re.IGNORECASE)


@lru_cache(maxsize=1024)
def folded(name: str) -> str:
    """The form in which "User ID", "user_id" and "userId" are equal."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold())


def plain(cell: Any) -> str:
    """A spreadsheet gives the id 1001 as 1001.0."""
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e15:
        cell = int(cell)
    if cell is None or isinstance(cell, dict | list):
        return ""
    return UNSTORABLE.sub("", str(cell)).strip()


def words_of(content: Any) -> str:
    """A string, or the text among parts: images, tool calls and reasoning are not read."""
    if isinstance(content, list):
        text = "\n".join(filter(None, map(words_of, content)))
    elif isinstance(content, dict):
        is_text = content.get("type") in (None, "text", "input_text", "output_text")
        text = plain(content.get("text")) if is_text else ""
    else:
        text = plain(content)
    if len(text) > MAX_MESSAGE_LENGTH:
        raise BadRow("too_long")
    return unicodedata.normalize("NFC", COLOUR_CODE.sub("", text).replace("\xa0", " "))


def user_of(cell: Any, options: Options) -> str:
    user_id = plain(cell) or options.user
    if not user_id:
        raise BadRow("missing_user")
    if len(user_id) > 255 or ROUNDED.fullmatch(user_id):
        raise BadRow("bad_user")
    return user_id


class Roles:
    def __init__(self, options: Options) -> None:
        self.known = {word: role for role, words in ROLE_WORDS.items() for word in words.split()}
        self.known |= {folded(word): ASSISTANT for word in options.assistant_role}
        self.known |= {folded(word): USER for word in options.user_role}
        self.known.pop("", None)

    def of(self, cell: Any) -> str:
        role = self.known.get(folded(plain(cell)[:100]))
        if role is None:
            raise BadRow("unknown_role")
        return role
