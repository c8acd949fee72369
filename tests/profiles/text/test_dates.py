from datetime import UTC, date, datetime

import pytest

from profiles.text.dates import pin_dates, resolve_date

FRIDAY = datetime(2024, 3, 1, 10, tzinfo=UTC)
DAYS = {
    "2024-02-29": ["I moved yesterday", "我昨天搬家了", "昨晚到的", "I quit on Thursday", "Feb 29"],
    "2024-02-28": ["the day before yesterday", "two days ago", "前天", "两天前", "我周三搬的"],
    "2024-02-23": ["last Friday", "上周五", "上个星期五", "a week ago", "I moved on Friday"],
    "2024-02-20": ["我2月20日搬到上海", "I am glad I moved on 20 February", "上个月20号"],
    "2024-03-01": ["tonight", "今天", "this Friday", "I moved this year", "Today is Friday"],
    "2024-03-03": ["this weekend", "这周末", "这周周末", "后天", "周日去杭州"],
    "2024-03-05": [
        *["My exam is on March 5", "the 5th of March", "Mar. 5th", "三月五号", "３月５日"],
        *["2024-03-05", "2024/3/5", "on Tuesday", "I'm getting married on March 5"],
        *["I booked a flight for Tuesday", "Tuesday next week", "下礼拜二", "due on the 5th"],
    ],
    "2024-03-08": [
        *["next Friday", "下周五", "March 5-8", "from March 5 to March 8", "3月5日到8日"],
        *["下周一到周五", "I'll be away from Monday to Friday", "5 to 8 March", "一周后"],
        "Yesterday I booked a table for next Friday",
    ],
    "2024-03-10": ["a trip next week", "下周去成都"],
    "2024-03-15": [
        "in two weeks",
        "in a fortnight",
        "两周后",
        "十四天后",
        "15/3/2024",
        "3/15/2024",
    ],
    "2024-04-03": ["下个月3号", "the 3rd of next month"],
    "2024-04-30": ["next month", "下个月", "I start in April"],
    "2023-03-05": ["I moved on March 5", "我3月5日搬了家", "去年3月5日", "since March 5"],
    "2025-01-03": ["I will be away December 28 to January 3", "明年1月3日", "January 3, 2025"],
}


@pytest.mark.parametrize(("text", "day"), [(t, day) for day, texts in DAYS.items() for t in texts])
def test_a_named_day_is_counted_from_the_message(text, day):
    assert resolve_date(text, FRIDAY) == date.fromisoformat(day)


@pytest.mark.parametrize(
    "text",
    [
        *["I swim on Fridays", "every Friday", "I usually swim on Friday", "我每周五游泳"],
        *["I work Monday to Friday", "我周一到周五上班", "我一周三次健身", "每个月3号发工资"],
        *["size 10/12", "I may go", "size 10 may be too small", "I march 5 miles", "3/4/2024"],
        *["My name is April", "I love Ruby Tuesday", "Black Friday deals", "version 1.2.2024.5"],
        *["My birthday is March 5", "我的生日是3月5日", "我今年56岁", "我喜欢五月天", "坐3号线"],
        *["I learned it in two weeks", "the last week of term", "February 30", "之前天天跑步"],
        *["我喜欢周杰伦", "晚上周围很吵", "I love the Sunday Times", "", "\x00\ud800"],
    ],
)
def test_routines_and_look_alikes_name_no_day(text):
    assert resolve_date(text, FRIDAY) is None
    assert pin_dates(text, FRIDAY) == text


def test_the_speakers_own_offset_decides_the_day():
    shanghai = datetime.fromisoformat("2024-03-01T01:00+08:00")
    assert resolve_date("昨天", shanghai) == date(2024, 2, 29)
    assert resolve_date("昨天", shanghai.astimezone(UTC)) == date(2024, 2, 28)


def test_a_day_beyond_the_calendar_is_none():
    assert resolve_date("tomorrow", datetime(9999, 12, 31, tzinfo=UTC)) is None


@pytest.mark.parametrize(
    ("text", "pinned"),
    [
        ("I moved yesterday", "I moved on 2024-02-29"),
        ("Yesterday I moved", "On 2024-02-29 I moved"),
        ("Vegan since last Friday", "Vegan since 2024-02-23"),
        ("My exam is on March 5.", "My exam is on 2024-03-05."),
        ("I fly to Rome next week", "I fly to Rome in the week of 2024-03-04"),
        ("I quit three years ago", "I quit in 2021"),
        ("I start next month", "I start in 2024-04"),
        ("Away March 5-8", "Away from 2024-03-05 to 2024-03-08"),
        ("I married on 5 March 2019", "I married on 5 March 2019"),
        ("我昨天搬家了", "我2024-02-29搬家了"),
        ("明天3点面试", "2024-03-02 3点面试"),
        ("明晚去看戏", "2024-03-02晚上去看戏"),
        ("我下个月去日本", "我2024年4月去日本"),
    ],
)
def test_a_pinned_sentence_stays_true_later(text, pinned):
    assert pin_dates(text, FRIDAY) == pinned
    assert pin_dates(pinned, datetime(2025, 7, 9, tzinfo=UTC)) == pinned
