"""Every secret here is made up, or a published test number."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from profiles.text.secrets import MASK, mask_secrets

SEED = "legal winner thank year wave sausage worth useful legal winner thank yellow"
# Assembled here so that secret scanners leave this file alone.
GITHUB_TOKEN = "ghp" + "_" + "a1B2c3D4e5" * 3 + "f6G7h8"
PEM = "-----BEGIN RSA PRIVATE" + " KEY-----\nMIIEowIBAAKCAQEAfakefake\nZmFrZWZha2VmYWtlZmFrZQ=="

# The secret is between «», and all else must survive.
SECRETS = {
    "password": [
        "my password is «Fake-123»",
        "My password is «hunter2», and I love hiking.",
        "my password's «swordfish»",
        "my password is «butterfly» and I like tea",
        "my password is «correct horse battery staple»",
        "my password is «Tr0ub4dor&3!» ok?",
        'the wifi password is "«open the door»"',
        "The password for my Gmail account is «Sunny99».",
        "the password I use everywhere is «Sunny99»",
        "My password, in case you need it, is «Sunny99»",
        "I changed my password to «Blue_Sky7»",
        "I changed my password from «oldOne1» to «newOne2»",
        "my password is «abc123» or «abc124»",
        "I set my password to «sunshine»",
        "my password is «1990-03-07»",
        "my password is «$ecret»",
        "my passwords are «abc123» and «def456»",
        "my login is ann@example.com / «Hunter22».",
        "curl -u admin:«hunter2» https://example.com",
        "my wifi key: «HomeNet2024x»",
        "我的密码很简单，就是«123456»",
        "密码设的是 «blue sky»",
        "password: «s3cret»",
        "Password:\n«s3cret»",
        "password «hunter2»",
        "user bob, pass «hunter2»",
        "login: ann / pwd=«qwerty»",
        '{"password": "«p@ss w0rd»", "theme": "dark"}',
        "DB_PASSWORD=«hunter2»",
        "dbPassword = '«hunter2»'",
        "«hunter2» is my password",
        "I use «Sunny99» as my email password",
        "my PIN is «4471»",
        "my pin is «4 4 7 1»",
        "my PIN is «four four seven one»",
        "my bank pin «0042»",
        "The verification code is «839 201».",
        "the code you texted me is «839201»",
        "«839201» is your verification code",
        "my door code is «1984»",
        "recovery codes: «ab12-cd34, ef56-gh78»",
        f"my seed phrase is «{SEED}»",
        f"keep this: «{SEED}»",
        "postgres://app:«s3cr@t»@db.example.com/shop",
        "redis://:«hunter2»@localhost",
        "我的密码是«abc123»，别忘了",
        "我的密码是«abc123»,别忘了",
        "密码：«Ｆａｋｅ１２３»",
        "ｐａｓｓｗｏｒｄ：«ｈｕｎｔｅｒ２»",
        "支付密码«886644»帮我记一下",
        "我把密码改成了«Lin@2024»",
        "银行卡密码是«六六八八九九»",
        "wifi密码是«芝麻开门»",
        "我的密碼是 «qwerty»",
        "密码是我生日«19900307»",
        "«abc123»是我的邮箱密码",
        "验证码«839201»，五分钟内有效",
        "账号lin，密码«woaini»",
    ],
    "card_number": [
        "«4111111111111111»",
        "pay with «4111 1111 1111 1111» please",
        "«4111-1111-1111-1112»",
        "«4111 1111  1111-1111»",
        "转到«6222021234567890123»",
        "«4111 1111 1111 1111 12/27 123»",
        "«3782 822463 10005» is the Amex",
        "my card number is «4111111111111112»",
        "my card is «4111 1111 1111 111»",
        "put the order on my visa «4111111111111112»",
        "card no. «1234 5678 9012 3456»",
        "the cvv is «123»",
        "send it to «GB82 WEST 1234 5698 7654 32» today",
        "«DE89370400440532013000» is mine",
        "my IBAN is «GB82 WEST 1234 5698 7654 33»",
        "my bank account number is «12345678», sort code «12-34-56»",
        "routing number: «021000021»",
        "我的卡号是«6222 0212 3456 7890 123»",
        "工资卡«6222021234567890123»",
        "卡号«６２２２０２１２３４５６７８９０»",
        "银行账号：«1234567890»",
    ],
    "id_number": [
        "«11010519491231002X»",
        "我的身份证号是«110105194912310021»",
        "帮我订票，«110105 19491231 002X»，谢谢",
        "身份证«11010519491331002»",
        "身份证号码：«１１０１０５１９４９１２３１００２Ｘ»",
        "护照号«E12345678»",
        "my SSN is «123-45-6789»",
        "my social is «123456789»",
        "it's «536-90-4399».",
        "ssn «536 90 4399»",
        "My passport number is «X1234567» and I fly often",
        "passport no. «533380006»",
        "driver's license: «D123-4567-8901»",
        "my national insurance number is «QQ 12 34 56 C»",
        "my ID number is «110105194912310021»",
        "HKID «A123456(3)»",
    ],
    "api_key": [
        "use «sk-proj-abcDEF123456ghiJKL» for it",
        "我的key是«sk-abc123def456ghi789»别泄露",
        f"«{GITHUB_TOKEN}»",
        "«AKIA" + "IOSFODNN7EXAMPLE»",
        "my api key is «9f8e7d6c5b4a39281706»",
        "OPENAI_API_KEY=«abcd1234efgh»",
        "my API key is «FAKE-KEY-ONE»",
        "client_secret: «abcd1234efgh»",
        "Authorization: Bearer «abc123.def456»",
        "«eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2lnbmF0dXJl»",
        "https://example.com/v1?token=«abcd1234efgh»",
        f"«{PEM}\n-----END RSA PRIVATE KEY-----»\nI like tea",
        f"«{PEM}»\nI like tea",
        "私钥是«0x4c0883a69102937d6231471b5dbb6204»",
        "«q7Zp2Lm9Xc4Vb8Nk1Js6Hd3Gf5Ta0RyUw»",
    ],
}


@pytest.mark.parametrize(
    ("kind", "marked"), [(kind, text) for kind, texts in SECRETS.items() for text in texts]
)
def test_a_secret_is_masked_and_the_rest_is_kept(kind, marked):
    pieces = marked.replace("»", "«").split("«")
    masked = mask_secrets("".join(pieces))
    assert masked.text == MASK.join(pieces[::2])
    assert masked.kinds == {kind}
    assert mask_secrets(masked.text).text == masked.text


@pytest.mark.parametrize(
    "text",
    [
        "my locker is K-4471",
        "I forgot my password",
        "my password is too weak",
        "My password is incorrect.",
        "My passcode was denied.",
        "my password is not working",
        "my password is stored in my notes",
        "my password is 12 characters long",
        "the password is case-sensitive",
        "I use 1Password as my password manager",
        "My password manager is Bitwarden",
        "the password policy is 8-20 characters",
        "I reset my password on 2024-03-01",
        "I changed my password in 2023",
        "password = os.environ['DB_PASSWORD']",
        "def login(password: str): pass",
        "I got my PIN 3 days ago",
        "my PIN is blocked",
        "I need my password to login",
        "my password expired and the error code is 40012",
        "密码忘了，订单号是12345678",
        "my visa application number is 123456789012345",
        "my bus pass: monthly",
        "my secret is patience",
        "the token limit is 128000",
        "max_tokens=10000000",
        "order 202403011234567890",
        "My order number is 110105194912310021",
        "tracking number 4111111111111111",
        "tracking: 9400 1000 0000 0000 0000 00",
        "I paid by card for order 123456789012345678",
        "My card ends in 1111",
        "my card was charged 1,299.00 on 2024-03-01",
        "my passport expires 2031-05-17",
        "my bank account has 250000 in it",
        "I worked there in 2019 2020 2021 2022",
        "call me on 415-555-0134",
        "ISBN 978-0-306-40615-7",
        "commit 2fd4e1c67a2d28fced849ee1bb76e7391b93eb12",
        "id 123e4567-e89b-12d3-a456-426614174000",
        "I use scikit-learn and sk-learn-extensions",
        "see https://example.com:8080/a@b",
        "apple, banana, lemon, cherry, orange, tomato, potato, onion, garlic, pepper, salt, sugar",
        "我忘记密码了",
        "我的密码是什么？",
        "密码是不是太简单了",
        "密码是6位数字",
        "密码错了3次",
        "我学的是密码学，导师是王老师",
        "我的订单号是110105194912310021",
        "快递单号 773012345678901234",
        "我的手机号是13812345678",
        "信用卡额度是50000元",
        "身份证2030年到期",
        "",
        "\x00\ud800",
    ],
)
def test_ordinary_talk_is_left_alone(text):
    masked = mask_secrets(text)
    assert (masked.text, masked.kinds) == (text, frozenset())


@pytest.mark.parametrize(
    ("asked", "answer", "expected"),
    [
        ("What's your password?", "hunter2", MASK),
        ("What's your password?", "swordfish", MASK),
        ("Please enter your password.", "Sure, it's Fake-123.", f"Sure, it's {MASK}."),
        ("Could you confirm your PIN?", "4471, thanks", f"{MASK}, thanks"),
        ("May I have your passport number?", "X1234567", MASK),
        ("What is the code we sent you?", "839201", MASK),
        ("请提供您的身份证号", "好的，11010519491331002", f"好的，{MASK}"),
        ("您的密码是多少？", "是abc123", f"是{MASK}"),
        ("What's your password?", "I forgot it", None),
        ("What's your password?", "no", None),
        ("What's your password?", "I won't say. I've been vegan since 2019", None),
        ("您的密码是多少？", "我不告诉你", None),
        ("Your password was reset. What's your order number?", "A123456", None),
        ("Never share your password. What's your name?", "Priya", None),
        ("What's your favourite password manager?", "Bitwarden", None),
        ("What's your locker?", "K-4471", None),
    ],
)
def test_a_bare_answer_is_a_secret_only_when_one_was_asked_for(asked, answer, expected):
    assert mask_secrets(answer, asked).text == (expected or answer)


def test_every_kind_in_a_turn_is_reported():
    masked = mask_secrets("密码abc123，卡号4111111111111111，身份证11010519491231002X")
    assert masked.kinds == {"password", "card_number", "id_number"}


@pytest.mark.parametrize("filler", ["1", "1 ", "password ", "密码", "a", "://a:", "able ", "sk-"])
def test_a_secret_after_a_long_hostile_run_is_found(filler):
    text = filler * (20_000 // len(filler)) + "\nOK. So my password is Fake-123"
    assert mask_secrets(text).text.endswith(f"my password is {MASK}")


FRAGMENTS = [
    *["password", "pin", "card", "token", "passport", "密码", "卡号", "is", "是", "my", "to", MASK],
    *[" ", " ", " ", ":", ",", ".", "\n", '"', "-", "4111", "123456", "hunter2", "tea", "４"],
]


@settings(derandomize=True, max_examples=400, deadline=None)
@given(
    st.lists(st.sampled_from(FRAGMENTS), max_size=16).map("".join), st.sampled_from(["", "PIN?"])
)
def test_masking_twice_changes_nothing(text, asked):
    once = mask_secrets(text, asked).text
    assert mask_secrets(once, asked).text == once
