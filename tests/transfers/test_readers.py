import io
import json
import tracemalloc
import zipfile
from datetime import UTC, datetime, time

import openpyxl
import pytest

from tests.support.importing import HEADER, opener, sample
from transfers.faults import Problem, Unreadable
from transfers.options import Options
from transfers.readers import files
from transfers.readers.sources import Source

TEN = datetime(2024, 3, 1, 10, tzinfo=UTC)
CSV = sample("chats.csv").decode()


def read(content, **options):
    """Each message as (user, role, text, time), and each problem as (code, number)."""
    return [
        (each.code, each.place and each.place.number)
        if isinstance(each, Problem)
        else (each.user_id, each.body.get("role"), each.body["text"], each.at)
        for each in files.read(Source(opener(content), Options(**options)))
    ]


def refusal(content, **options):
    with pytest.raises(Unreadable) as raised:
        read(content, **options)
    return str(raised.value.problem)


def zipped(**members):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as file:
        for name, content in members.items():
            file.writestr(f"export/{name}.json", content)
    return archive.getvalue()


def times(*cells, **options):
    rows = "".join(f'ada,s,"{cell}",user,hi\n' for cell in cells)
    return [found[3] if len(found) == 4 else found for found in read(HEADER + rows, **options)]


@pytest.mark.parametrize("name", ["chatgpt.json", "claude.json"])
@pytest.mark.parametrize(
    "saved",
    [
        lambda raw: raw,
        lambda raw: b"\xef\xbb\xbf" + raw,
        lambda raw: json.dumps(json.loads(raw)),
        lambda raw: b"// Sample data\n```json\n" + raw + b"```\n",
        lambda raw: raw.replace(b"in Lisbon", "in\xa0\\u001b[1mLisbon".encode()),
        lambda raw: json.dumps(json.loads(raw)[0], indent=1),
        lambda raw: json.dumps({"conversations": json.loads(raw)}, indent=1),
        lambda raw: zipped(conversations=raw, users="[]"),
    ],
)
def test_an_export_gives_the_words_last_on_screen_with_their_times(name, saved):
    assert read(saved(sample(name)), user="ada") == [
        ("ada", "user", "I live in Lisbon", TEN),
        ("ada", "assistant", "Lovely.", TEN.replace(second=5)),
    ]


def test_json_lines_keep_their_own_users_and_go_on_after_a_bad_line():
    first, second = sample("openai.jsonl").decode().splitlines()
    found = read(
        "\n".join([first[:40], first + ",", "# Sample data", "[1]", '{"a": 1}', second]),
        user="other",
    )
    assert [each[:3] for each in found] == [
        ("bad_json", 1),
        ("ada", "user", "I live in Lisbon"),
        ("ada", "assistant", "Lovely."),
        ("unknown_role", 4),
        ("unknown_shape", 5),
        ("lin", "user", "我不吃香菜"),
    ]


def test_a_list_that_breaks_off_keeps_what_came_before():
    found = read(sample("sharegpt.json")[:-30], user="ada")
    assert [each[:2] for each in found] == [("ada", "user"), ("ada", "assistant"), ("cut_short", 2)]


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_a_problem_in_a_list_names_its_line(ending):
    said = '{"messages": [{"role": "user", "content": "hi"}]},'
    lines = ["```json", "[", f" {said}", "", ' {"what":', "  1},", ' {"messages":', "  oops}", "]"]
    source = Source(opener(ending.join(lines)), Options(user="ada"))
    places = [str(each.place) for each in files.read(source) if isinstance(each, Problem)]
    assert places == ["Item 2, up to line 6", "Item 3, up to line 8"]


def test_one_message_a_line_is_read_like_a_table():
    line = {"userId": 7, "role": "Customer", "text": "hi\0\ud83d", "timestamp": 1709287200000}
    assert read(json.dumps(line)) == [("7", "user", "hi", TEN)]


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n").replace(".\r\n", ".\n"),
        lambda text: "Chat log, March\n\n" + text.replace("\n1001", "\n\n,,,,\n1001"),
        lambda text: text.replace(HEADER, " User ID ,Conversation,Sent at (UTC),SENDER,Message\n"),
        lambda text: text.replace(HEADER, "用户ID,会话ID,发送时间,角色,消息内容\n"),
        lambda text: "sep=;\n" + text.replace(",", ";").replace("Lovely;", "Lovely,"),
        lambda text: text.replace(",", "\t").replace("Lovely\t", "Lovely,"),
        lambda text: text.replace(",user,", ",Customer,").replace(",assistant,", ",客服,"),
        lambda text: text.replace("\nada,s3", "\n" + HEADER + "ada,s3"),
        lambda text: text.replace("ada,s1,2024-03-01 10:00:05", ",s1,2024-03-01 10:00:05"),
    ],
)
def test_a_table_as_people_save_it_reads_like_the_clean_one(saved):
    assert len(read(CSV)) == 5
    assert read(saved(CSV)) == read(CSV)


def test_a_workbook_has_numbers_for_ids_and_its_log_on_any_sheet():
    book, saved = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["Sample data"])
    sheet = book.create_sheet()
    sheet.append(["Log"])
    sheet.append(["Customer ID", "Date", "Time", "Question", "Answer"])
    sheet.append([1001.0, TEN.date(), time(10), "I live in Lisbon", "Lovely."])
    sheet.append([1002, "soon", None, "hi", "hello"])
    book.save(saved)
    assert read(saved.getvalue()) == [
        ("1001", "user", "I live in Lisbon", TEN),
        ("1001", "assistant", "Lovely.", TEN),
        ("bad_time", 4),
    ]


def test_bad_rows_are_named_by_line_while_the_rest_go_on():
    rows = ['ada,s,,user,"two\nlines"', 'ada,s,,user,"never closed', "ada,s,,Aria,hello"]
    rows += ["ada,s,,user,one, two", ",t,,user,whose", "1.23457E+17,s,,user,hi", "ada,s,,user,last"]
    assert [each[:3] for each in read(HEADER + "\n".join(rows))] == [
        ("ada", "user", "two\nlines"),
        ("bad_quotes", 4),
        ("unknown_role", 5),
        ("extra_cells", 6),
        ("missing_user", 7),
        ("bad_user", 8),
        ("ada", "user", "last"),
    ]


def test_options_name_what_is_not_recognised():
    table = "Nr,Side,Remarks\n7,Aria,hello\n7,Ada,hi\n"
    assert "--column" in refusal(table)
    column = {"user": "nr", "role": "Side", "text": "Remarks"}
    assert read(table, column=column, user_role=["ada"], assistant_role=["Aria"]) == [
        ("7", "assistant", "hello", None),
        ("7", "user", "hi", None),
    ]


@pytest.mark.parametrize(
    "spelling",
    [
        *("2024-03-01T18:00:00+08:00", "2024/3/1 10:00", "1 Mar 2024 10:00", "20240301100000"),
        *("March 1, 2024 10:00 AM", "2024年3月1日 上午10:00", "Fri, 01 Mar 2024 10:00:00 GMT"),
        *("1709287200", "1709287200000", "45352.416666667", "2024-03-01 18:00 GMT+8"),
    ],
)
def test_a_time_is_read_in_any_plain_spelling(spelling):
    assert times(spelling) == [TEN]


def test_a_time_is_never_made_up():
    assert times("10:00", "March 1", "2024-03-01 10:00 CST", "2024-02-30", "7") == [
        ("bad_time", 2),
        ("bad_time", 3),
        ("unknown_zone", 4),
        ("bad_time", 5),
        ("bad_time", 6),
    ]
    assert times("2024-03-01 18:00", timezone="Asia/Shanghai") == [TEN]


def test_the_date_order_comes_from_the_whole_file_or_the_option():
    assert times("01/03/2024 10:00", "25/03/2024")[0] == TEN
    assert times("3/1/24 10:00", "3/25/24")[0] == TEN
    assert times("01.03.2024 10:00", date_order="dmy") == [TEN]
    ambiguous = refusal(HEADER + "ada,s,01/03/2024,user,hi")
    assert ambiguous.startswith("Line 2")
    assert "--date-order" in ambiguous
    mixed = HEADER + "ada,s,25/03/2024,user,hi\nada,s,03/25/2024,user,hi"
    assert "more than one order" in refusal(mixed)


@pytest.mark.parametrize("encoding", ["gb18030", "utf-16"])
@pytest.mark.parametrize("name", ["chats.csv", "mem0.json"])
def test_an_encoding_is_named_and_never_guessed(name, encoding):
    saved = sample(name).decode().encode(encoding)
    assert "--encoding" in refusal(saved)
    assert read(saved, encoding=encoding) == read(sample(name))


def test_bombs_and_broken_archives_are_refused(monkeypatch):
    assert "unpacks to too much" in refusal(zipped(conversations="[" + " " * 20_000_000))
    assert "damaged" in refusal(zipped(conversations="[]")[:40])
    assert "exactly one" in refusal(zipped(one="[]", two="[]"))
    monkeypatch.setattr("transfers.readers.json_files.MAX_RECORD", 100_000)
    assert "over the limit" in refusal(json.dumps([{"a": "x" * 200_000}], indent=1))


@pytest.mark.parametrize("layout", ["[{},{}]", '{{"data": [{},{}]}}', "{}\n{}"])
def test_a_large_file_is_never_held_whole(layout):
    item = json.dumps({"id": 1, "messages": [{"role": "system", "content": "x" * 50_000}]})
    joint = "\n" if "\n" in layout else ","
    content = layout.format(item, joint.join([item] * 600)).encode()
    tracemalloc.start()
    try:
        assert read(content, user="ada") == []
        assert tracemalloc.get_traced_memory()[1] < len(content) / 3
    finally:
        tracemalloc.stop()
