"""Tell what one item of a JSON file is, and read it."""

from collections.abc import Iterator
from typing import Any
from uuid import UUID

from profiles.ciphers import keyed_hash
from profiles.text.secrets import mask_secrets
from profiles.vocabulary import MAX_MEMORY_LENGTH
from transfers.entries import EXPORT_FORMAT, EXPORT_VERSION, Entry, Kind
from transfers.faults import BadRow, Place, Problem, Unreadable
from transfers.readers.cells import Roles, folded, plain, user_of, words_of
from transfers.readers.json_files import WRAPPERS, json_items
from transfers.readers.rows import RowReader, columns_in
from transfers.readers.sources import Source
from transfers.readers.times import Times

Json = dict[str, Any]
Read = Iterator[Entry | Problem]

# The key of a conversation's messages, by format. Keys are compared folded.
MESSAGE_LISTS = {"chatmessages": "claude", "messages": "openai", "conversations": "sharegpt"}
TIME_KEYS = ("at", "createdat", "createtime", "timestamp", "created", "time", "date")
SESSION_KEYS = ("sessionid", "conversationid", "uuid", "id")
MEM0_OWNERS = ("agent_id", "app_id", "run_id")


def read_json(source: Source) -> Read:
    reader = ItemReader(source)
    for found in json_items(source):
        if isinstance(found, Problem):
            yield found
        else:
            yield from reader.entries(found[1], found[0])
    if reader.exporter and not reader.ended:
        yield Problem("no_end")


def keyed(item: Any) -> Json:
    return {folded(key[:100]): v for key, v in item.items()} if isinstance(item, dict) else {}


def first(item: Json, *keys: str) -> Any:
    return next((item[key] for key in keys if item.get(key) not in (None, "", [])), None)


def times_in(value: Any, depth: int = 4) -> Iterator[Any]:
    if isinstance(value, dict):
        yield first(keyed(value), *TIME_KEYS)
        value = list(value.values())
    for inner in value if depth and isinstance(value, list) else ():
        yield from times_in(inner, depth - 1)


class ItemReader:
    def __init__(self, source: Source) -> None:
        self.options, self.roles = source.options, Roles(source.options)
        self.times = Times(
            source.options,
            lambda: (
                time
                for found in json_items(source)
                if not isinstance(found, Problem)
                for time in times_in(found[1])
            ),
        )
        self.rows = RowReader("json", self.options, self.times)
        # Of a project export: the project that it came from, and whether its last line was met.
        self.exporter, self.ended = "", False

    def entries(self, raw: Any, place: Place, *, nested: bool = False) -> Read:
        item = keyed({"messages": raw} if isinstance(raw, list) else raw)
        listed = next((key for key in MESSAGE_LISTS if isinstance(item.get(key), list)), "")
        inner = first(item, *WRAPPERS)
        try:
            if self.exporter or item.get("format") == EXPORT_FORMAT:
                yield from self.record(raw, place)
            elif isinstance(item.get("mapping"), dict):
                yield from self.conversation("chatgpt", item, current_branch(item), place)
            elif "memory" in item:
                yield self.memory(item, place)
            elif not nested and is_wrapped(inner):
                for each in inner:
                    yield from self.entries(each, place, nested=True)
            elif listed:
                yield from self.conversation(MESSAGE_LISTS[listed], item, item[listed], place)
            elif item and (columns := columns_in(list(raw), self.options)):
                cells = list(raw.values())
                yield from self.rows.entries({k: cells[at] for k, at in columns.items()}, place)
            else:
                raise BadRow("unknown_shape")
        except BadRow as bad:
            yield Problem(str(bad), place)

    def user_in(self, item: Json) -> str:
        named = first(item, "userid", "user") or keyed(item.get("metadata")).get("userid")
        return user_of(named, self.options)

    def conversation(self, format: str, item: Json, messages: list[Any], place: Place) -> Read:
        user_id, at = self.user_in(item), self.times.of(first(item, *TIME_KEYS), place)
        spoken = []
        for index, message in enumerate(map(keyed, messages)):
            try:
                role = self.roles.of(first(message, "role", "from", "sender", "speaker"))
                text = role and words_of(first(message, "content", "text", "value"))
                if text:
                    at = self.times.of(first(message, *TIME_KEYS), place) or at
                    message_id = plain(first(message, "id", "uuid")) or str(index)
                    spoken.append(({"role": role, "text": text, "id": message_id}, at))
            except BadRow as bad:
                yield Problem(str(bad), place)
        # One with no id is known by its opening, which stays the same as it grows.
        opening = (mask_secrets(body["text"][:500]).text for body, _ in spoken[:2])
        session = plain(first(item, *SESSION_KEYS)) or keyed_hash("opening", *opening).hex()
        for body, at in spoken:
            yield Entry(Kind.MESSAGE, format, place, user_id, body, at, session)

    def memory(self, item: Json, place: Place) -> Entry:
        text, metadata = words_of(item["memory"]), item.get("metadata")
        if not text:
            raise BadRow("unknown_shape")
        if len(text) > MAX_MEMORY_LENGTH:
            raise BadRow("too_long")
        at = self.times.of(first(item, "updatedat", *TIME_KEYS), place)
        # Under the keys by which mem0's clients filter on them.
        owners = {f"mem0:{key}:{v}": True for key in MEM0_OWNERS if (v := item.get(folded(key)))}
        name = plain(item.get("id")) or keyed_hash("memory", text).hex()
        body = {
            "text": text,
            "id": f"mem0:{name}:{at.timestamp() if at else ''}",
            "metadata": (metadata if isinstance(metadata, dict) else {}) | owners,
            "until": self.times.of(item.get("expirationdate"), place),
        }
        return Entry(Kind.MEMORY, "mem0", place, self.user_in(item), body, at)

    def record(self, raw: Any, place: Place) -> Read:
        if not isinstance(raw, dict):
            raise BadRow("bad_record")
        if raw.get("format") == EXPORT_FORMAT:
            if raw.get("version") != EXPORT_VERSION:
                raise Unreadable("newer_export")
            try:
                self.exporter, self.ended = str(UUID(plain(raw.get("project_id")))), False
            except ValueError:
                raise Unreadable("bad_record", place) from None
            yield Entry(Kind.RECORD, "memsteward", place, "", raw, group=self.exporter)
        elif raw.get("type") == "end":
            self.ended = True
        elif isinstance(user_id := raw.get("user_id"), str) and 0 < len(user_id) <= 255:
            yield Entry(Kind.RECORD, "memsteward", place, user_id, raw, group=self.exporter)
        else:
            raise BadRow("bad_record")


def is_wrapped(inner: Any) -> bool:
    head = keyed(inner[0]) if inner and isinstance(inner, list) else {}
    return bool(head.keys() & {"mapping", "memory", *MESSAGE_LISTS})


def current_branch(conversation: Json) -> list[Json]:
    """ChatGPT keeps every edit and regeneration in a tree; this is the branch last on screen."""
    nodes = {key: keyed(node) for key, node in conversation["mapping"].items()}
    at = plain(conversation.get("currentnode"))
    if at not in nodes:
        parents = {plain(node.get("parent")) for node in nodes.values()}
        at = max(nodes.keys() - parents, key=lambda key: (written_at(nodes[key]), key), default="")
    branch = []
    while node := nodes.pop(at, None):
        message, at = keyed(node.get("message")), plain(node.get("parent"))
        content = keyed(message.get("content"))
        hidden = keyed(message.get("metadata")).get("isvisuallyhiddenfromconversation")
        if content.get("parts") and not hidden and message.get("recipient") in (None, "all"):
            role = keyed(message.get("author")).get("role")
            kept = {key: message.get(key) or None for key in ("id", "createtime")}
            branch.append(kept | {"role": role, "content": content["parts"]})
    return branch[::-1]


def written_at(node: Json) -> float:
    moment = keyed(node.get("message")).get("createtime")
    return moment if isinstance(moment, int | float) else 0
