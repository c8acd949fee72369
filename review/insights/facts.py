"""What is counted. Each query gives (subject, day, scene, language, metric, key, count, amount).

They take `project`, the day from `start` to `end`, and a few of the policy's settings.
None joins two subqueries: the planner takes the newest day for empty, and would loop over both.
"""

from dataclasses import dataclass
from enum import StrEnum, auto

# Confidences and scores are counted in this many equal bands.
BANDS = 20
# Joins the parts of a key. Only the last part, an extractor's name, can hold one.
JOINT = "|"


class Metric(StrEnum):
    """Each comment gives what is counted; by what key; and what `amount` adds up."""

    SERVED = auto()  # recalls
    WITH_MEMORY = auto()  # recalls whose context held a memory; ; those with an outdated one
    RECALLED = auto()  # recalls that returned or injected it; field
    INJECTED = auto()  # recalls whose context held it; field; tokens
    RATED = auto()  # those of which the reply or that memory was rated; field
    RATED_REPLY = auto()  # rated replies; ; helpful
    RATED_WITH = auto()  # rated replies with it; field; helpful
    RATED_WITHOUT = auto()  # the others, on days when it was in use; field; helpful
    ASKED_AGAIN = auto()  # recalls with that signal
    REPLY_CORRECTED = auto()  # recalls with that signal
    SCORED = auto()  # judged memories of recalls; band of the score; helpful
    CONVERSATION = auto()  # conversations; ; those resolved by the first reply
    ACTIVE = auto()  # users served; ; those also served in the four weeks before
    HOLDING = auto()  # users served who had it; field
    PROFILE = auto()  # users served; ; their memories
    SWELLING = auto()  # users served whose profile keeps swelling
    PROPOSED = auto()  # candidates; field
    ACCEPTED = auto()  # memories made active; field
    CORRECTED = auto()  # corrections and denials; field; those by the user
    DELETED = auto()  # memories erased; field
    DISPUTED = auto()  # disputes
    REVIEWED = auto()  # decisions and audits; field; seconds spent
    WAITED = auto()  # decisions; ; seconds queued
    GATED = auto()  # candidates that met a threshold; field and band of confidence
    JUDGED = auto()  # verdicts on such candidates; field and band of confidence; right
    ADDED = auto()  # memories; source, rule and extractor; those ever used
    SETTLED = auto()  # those confirmed or rejected; source, rule and extractor; confirmed


@dataclass(frozen=True)
class Facts:
    sql: str
    # "max" for facts about a user's day, which must not add up over scenes and languages.
    combine: str = "sum"


def band(column: str) -> str:
    return f"least(floor({column} * {BANDS} + 1e-9), {BANDS - 1})::int::text"


def today(column: str) -> str:
    return f"{column} >= %(start)s AND {column} < %(end)s"


def has_threshold(row: str) -> str:
    """Guesses wait for repeats instead."""
    return f"{row}.source NOT IN ('observed', 'inferred') AND {row}.rule_id <> ALL(%(pooling)s)"


WHO = "subject_id, %(day)s::date, scene, language"
RATING = "signal IN ('helpful', 'unhelpful')"

RECALLS = Facts(f"""
WITH recalls AS (
  SELECT * FROM (
    SELECT id, subject_id, scene, language, at, returned_fields, injected_fields, field_tokens,
      injected_outdated,
      coalesce(at - lag(at) OVER talk > %(gap)s, true) AS opens,
      coalesce(lead(at) OVER talk - at > %(gap)s, true) AS closes
    FROM profiles_recall
    WHERE project_id = %(project)s
      AND at >= %(start)s::timestamptz - %(gap)s AND at < %(end)s::timestamptz + %(gap)s
    WINDOW talk AS (PARTITION BY subject_id, session_lookup ORDER BY at)
  ) near, LATERAL (
    SELECT max((signal = 'helpful')::int) FILTER (WHERE {RATING} AND memory_id IS NULL) AS helpful,
      array_agg(field) FILTER (WHERE {RATING}) AS rated_fields,
      bool_or(signal = 'asked_again') AS asked_again,
      bool_or(signal = 'corrected') AS corrected,
      bool_or(signal IN ('unhelpful', 'asked_again', 'corrected')) AS complained
    FROM profiles_feedback WHERE recall_id = near.id
  ) signals
  WHERE {today("at")}
), in_use AS (
  SELECT DISTINCT unnest(injected_fields) AS field FROM recalls
)
SELECT {WHO}, metric, '', 1, amount FROM recalls, LATERAL (VALUES
  ('served', true, 0),
  ('with_memory', cardinality(injected_fields) > 0, injected_outdated::int),
  ('rated_reply', helpful IS NOT NULL, helpful),
  ('asked_again', asked_again, 0),
  ('reply_corrected', corrected, 0),
  ('conversation', opens AND subject_id IS NOT NULL,
    (complained IS NOT TRUE AND (closes OR helpful IS NOT NULL))::int)
) fact(metric, holds, amount) WHERE holds
UNION ALL
SELECT {WHO}, 'injected', field, 1, coalesce((field_tokens ->> field)::int, 0)
FROM recalls, unnest(injected_fields) field
UNION ALL
SELECT {WHO}, 'recalled', field, 1, 0
FROM recalls, unnest(injected_fields || returned_fields) WITH ORDINALITY listed(field, place)
WHERE place = array_position(injected_fields || returned_fields, field)
UNION ALL
SELECT {WHO}, 'rated', field, 1, 0 FROM recalls, unnest(injected_fields) field
WHERE rated_fields IS NOT NULL AND (helpful IS NOT NULL OR field = ANY(rated_fields))
UNION ALL
SELECT {WHO}, CASE WHEN field = ANY(injected_fields) THEN 'rated_with' ELSE 'rated_without' END,
  field, 1, helpful
FROM recalls, in_use WHERE helpful IS NOT NULL
UNION ALL
SELECT r.subject_id, %(day)s::date, scene, language, 'scored', {band("score")}, 1,
  (signal = 'helpful')::int
FROM profiles_recall r JOIN profiles_feedback f ON f.recall_id = r.id,
  LATERAL (SELECT scores[array_position(returned_ids, memory_id)] AS score) hit
WHERE r.project_id = %(project)s AND {today("r.at")} AND {RATING}
  AND memory_id IS NOT NULL AND score IS NOT NULL
""")

USERS = Facts(
    f"""
WITH users AS (
  SELECT subject_id, array_agg(scene) AS scenes, array_agg(language) AS languages FROM (
    SELECT DISTINCT subject_id, scene, language FROM profiles_recall
    WHERE project_id = %(project)s AND {today("at")} AND subject_id IS NOT NULL
  ) served GROUP BY 1
), profiles AS MATERIALIZED (
  SELECT users.*, held.*, EXISTS (
    SELECT FROM profiles_recall r WHERE r.subject_id = users.subject_id
      AND at < %(start)s AND at >= %(start)s::timestamptz - interval '28 days'
  ) AS returned
  FROM users, LATERAL (
    SELECT array_agg(DISTINCT field COLLATE "C") AS fields, count(*) AS size,
      count(*) FILTER (WHERE week < 4) AS recent,
      bit_or(1 << week) FILTER (WHERE week < 4) = 15 AS grew_each_week
    FROM profiles_memory m,
      LATERAL (SELECT (%(day)s::date - created_at::date) / 7 AS week) age
    WHERE m.subject_id = users.subject_id AND created_at < %(end)s AND hidden_at IS NULL
      AND (status = 'active' OR status IN ('superseded', 'dormant') AND updated_at >= %(end)s)
  ) held
)
SELECT {WHO}, metric, '', 1, amount
FROM profiles, unnest(scenes, languages) served(scene, language), LATERAL (VALUES
  ('active', true, returned::int),
  ('profile', true, size),
  ('swelling', size > %(profile_room)s AND grew_each_week AND recent * 4 >= size, 0)
) fact(metric, holds, amount) WHERE holds
UNION ALL
SELECT {WHO}, 'holding', field COLLATE "default", 1, 0
FROM profiles, unnest(scenes, languages) served(scene, language), unnest(fields) field
""",
    combine="max",
)

WRITES = Facts(f"""
SELECT c.subject_id, %(day)s::date, coalesce(m.scene, ''), coalesce(m.language, s.language, ''),
  metric, key, 1, amount
FROM profiles_change c LEFT JOIN profiles_memory m ON m.id = c.memory_id
  LEFT JOIN profiles_subject s ON s.id = c.subject_id, LATERAL (VALUES
  ('proposed', c.field, action = 'created', 0),
  ('accepted', c.field, new_status = 'active' AND old_status IN ('', 'pending'), 0),
  ('corrected', c.field, action = 'corrected' OR 'user_denied' = ANY(reasons),
    (actor_kind = 'user' OR 'user_denied' = ANY(reasons))::int),
  ('deleted', c.field, action = 'deleted' AND 'erasure' = ANY(reasons), 0),
  ('gated', c.field || '{JOINT}' || {band("c.confidence")},
    action = 'created' AND {has_threshold("c")}, 0)
) fact(metric, key, holds, amount)
WHERE c.project_id = %(project)s AND {today("c.at")} AND holds
UNION ALL
SELECT {WHO}, 'proposed', outcome ->> 'field', 1, 0
FROM profiles_intake i JOIN profiles_subject s ON s.id = i.subject_id,
  jsonb_array_elements(outcomes) outcome
WHERE i.project_id = %(project)s AND {today("received_at")}
  AND outcome ->> 'decision' = 'dropped' AND outcome ->> 'field' = ANY(%(fields)s)
UNION ALL
SELECT p.subject_id, %(day)s::date, scene, language, 'disputed', '', 1, 0
FROM profiles_proposal p JOIN profiles_memory m ON m.id = p.memory_id
WHERE p.project_id = %(project)s AND {today("p.created_at")} AND reason = 'disputed'
UNION ALL
SELECT r.subject_id, %(day)s::date, coalesce(m.scene, ''), r.language, metric, key, 1, amount
FROM review_ruling r LEFT JOIN profiles_memory m ON m.id = r.memory_id, LATERAL (VALUES
  ('reviewed', r.field, true, coalesce(seconds_spent, 0)),
  ('waited', '', kind <> 'audit', seconds_queued),
  ('judged', r.field || '{JOINT}' || {band("r.confidence")},
    claim_right IS NOT NULL AND batch_id IS NULL AND {has_threshold("r")}
      AND (kind = 'candidate' OR audited = 'accept'
        OR audited = 'drop' AND r.confidence < %(drop_below)s),
    claim_right::int)
) fact(metric, key, holds, amount)
WHERE r.project_id = %(project)s AND {today("r.at")} AND undone_at IS NULL AND holds
""")

DAILY = (RECALLS, USERS, WRITES)

# Dated by the day on which each memory was added. The latest word on a memory is what counts.
ORIGINS = Facts(f"""
WITH lives AS (
  SELECT DISTINCT ON (memory_id) memory_id, is_right, max(origin) OVER life AS origin
  FROM (
    SELECT memory_id, at, 0 AS weight,
      CASE WHEN action <> 'created' THEN action IN ('approved', 'confirmed') END AS is_right,
      CASE WHEN action = 'created' THEN source || '{JOINT}' || rule_id END AS origin
    FROM profiles_change c WHERE project_id = %(project)s
      AND (action IN ('created', 'confirmed', 'corrected') OR action IN ('approved', 'rejected')
        AND (SELECT 1 FROM review_ruling r WHERE r.edit_id = c.edit_id LIMIT 1) IS NULL)
    UNION ALL
    SELECT memory_id, at, 1, claim_right, NULL FROM review_ruling
    WHERE project_id = %(project)s AND undone_at IS NULL AND claim_right IS NOT NULL
  ) said WINDOW life AS (PARTITION BY memory_id)
  ORDER BY memory_id, is_right IS NULL, at DESC, weight DESC
)
SELECT subject_id, created_at::date, scene, language, metric, origin || '{JOINT}' || extractor, 1,
  amount
FROM lives JOIN profiles_memory m ON m.id = memory_id, LATERAL (VALUES
  ('added', true, (use_count > 0)::int),
  ('settled', is_right IS NOT NULL, is_right::int)
) fact(metric, holds, amount)
WHERE origin IS NOT NULL AND holds
""")
ORIGIN_METRICS = (Metric.ADDED, Metric.SETTLED)
