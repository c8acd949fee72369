"""Chat logs with one message, or one question and its answer, in each row."""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime, time
from typing import Any

from transfers.entries import Entry, Kind
from transfers.faults import BadRow, Place, Unreadable
from transfers.options import Options
from transfers.readers.cells import ASSISTANT, USER, Roles, folded, plain, user_of, words_of
from transfers.readers.times import Times

# Where several heads fit, the one listed first is taken.
HEADS = {
    "user": "userid uid customerid clientid memberid visitorid contactid accountid enduserid "
    "openid user customer client visitor member username useremail email customername "
    "用户id 用户编号 客户id 客户编号 会员id 访客id 用戶id 用户 用戶 客户 用户名 访客 账号",
    "role": "role authorrole senderrole messagerole sendertype authortype speaker sender author "
    "from direction who 角色 发送者类型 发送方 发送者 发送人 发言人 说话人 發送者",
    "text": "content text messagetext messagecontent messagebody message body msg utterance value "
    "消息内容 聊天内容 对话内容 内容 消息 文本 正文 內容 訊息",
    "time": "timestamp createdat sentat datetime createtime createdtime sendtime messagetime "
    "created sent at ts time 发送时间 消息时间 创建时间 日期时间 时间戳 时间 時間",
    "date": "date messagedate sentdate createddate day 日期",
    "session": "sessionid conversationid chatid threadid dialogid dialogueid ticketid session "
    "conversation thread 会话id 会话编号 对话id 会话 會話id",
    "id": "messageid msgid 消息id 消息编号",
    "question": "usermessage userinput userquery question prompt query input 用户消息 用户问题 "
    "用户输入 问题 提问 問題",
    "answer": "assistantmessage botresponse botmessage botreply answer response reply completion "
    "output assistant bot 机器人回复 客服回复 回答 回复 答案",
}
REMARK = re.compile(r"[(（\[].*|(?<=[ _])utc$", re.IGNORECASE)
TIME_OF_DAY = re.compile(r"(上午|下午)? ?\d{1,2}:\d\d[\d:.]*\s?([ap]\.?m\.?)?", re.IGNORECASE)

Row = dict[str, Any]


def columns_in(cells: Sequence[Any], options: Options) -> dict[str, int]:
    """Each column's position, by our name for it. Empty if these cells are no header."""
    whole = [folded(plain(cell)[:100]) for cell in cells]
    heads = [folded(REMARK.sub("", plain(cell)[:100])) for cell in cells]
    named = {name: folded(head) for name, head in options.column.items()}
    if not set(named.values()) <= set(whole):
        return {}
    found = {name: whole.index(head) for name, head in named.items()}
    for name, spellings in HEADS.items():
        fitting = (heads.index(head) for head in spellings.split() if head in heads)
        free = next((index for index in fitting if index not in found.values()), None)
        if free is not None:
            found.setdefault(name, free)
    if {"role", "text"} <= found.keys() and "question" not in named:
        found = {name: at for name, at in found.items() if name not in ("question", "answer")}
    elif "answer" in found and "question" not in found and "text" in found:
        found["question"] = found.pop("text")
    elif "question" not in found:
        return {}
    if any(whole.count(whole[index]) > 1 for index in found.values()):
        raise Unreadable("twin_columns")
    return found


def time_in(row: Row) -> Any:
    """The day and the time of day may have a column each."""
    day, moment = row.get("date"), row.get("time")
    if day and (isinstance(moment, time) or TIME_OF_DAY.fullmatch(plain(moment))):
        return f"{day.date() if isinstance(day, datetime) else day} {moment}"
    return moment if plain(moment) else day


class RowReader:
    def __init__(self, format: str, options: Options, times: Times) -> None:
        self.format, self.options, self.times = format, options, times
        self.roles = Roles(options)
        self.last_user = self.last_session = ""

    def entries(self, row: Row, place: Place) -> Iterator[Entry]:
        if "question" in row:
            said = [(USER, row["question"]), (ASSISTANT, row.get("answer"))]
        else:
            said = [(self.roles.of(row["role"]), row["text"])]
        spoken = [(role, text) for role, cell in said if role and (text := words_of(cell))]
        if not spoken:
            return
        if "user" not in row and not self.options.user:
            raise Unreadable("no_user")
        session = plain(row.get("session"))
        user_id = self.user_in(row, session, spoken[0][0])
        at = self.times.of(time_in(row), place)
        # Never the line, nor a bare `id`, which may be one: rows move between two exports.
        message_id = plain(row.get("id")) or (str(at.timestamp()) if at else "undated")
        for role, text in spoken:
            body = {"role": role, "text": text, "id": message_id}
            yield Entry(Kind.MESSAGE, self.format, place, user_id, body, at, session)

    def user_in(self, row: Row, session: str, role: str) -> str:
        """Logs often name the user only once in a session, or not on the assistant's rows."""
        cell = plain(row.get("user"))
        if not cell and session == self.last_session and (session or role == ASSISTANT):
            cell = self.last_user
        self.last_user, self.last_session = cell, session
        return user_of(cell, self.options)


def checked(cells: Sequence[Any], width: int, columns: dict[str, int]) -> Row:
    if any(map(plain, cells[width:])):
        raise BadRow("extra_cells")
    return {name: cells[index] if index < len(cells) else None for name, index in columns.items()}
