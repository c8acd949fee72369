from django.core.management import CommandError


class Refusal(CommandError):
    """Something the operator must put right, said in one sentence and with no traceback."""


def first_line(problem: object) -> str:
    return str(problem).strip().partition("\n")[0]


def unreachable(variable: str, error: Exception) -> Refusal:
    return Refusal(f"Cannot reach the server that {variable} names ({first_line(error)}).")
