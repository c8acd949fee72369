from django.core.management import CommandError


class Refusal(CommandError):
    """Something the operator must put right, said in one sentence and with no traceback."""
