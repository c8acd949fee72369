from django.core.management import CommandError


class Refusal(CommandError):
    """Something the operator must put right, said in one sentence and with no traceback."""


def unreachable(variable: str, error: Exception) -> Refusal:
    # A parser's complaint would quote the URL, password and all.
    cause = str(error).strip().partition("\n")[0]
    if "://" in cause or "@" in cause:
        cause = "the URL is not valid"
    return Refusal(f"Cannot reach the server that {variable} names ({cause}).")
