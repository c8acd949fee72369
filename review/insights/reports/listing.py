"""Every table, by the name in its URLs."""

from review.insights.reports.drift import GROWTH, ORIGINS
from review.insights.reports.fields import FIELD_TREND, FIELDS
from review.insights.reports.health import AUDITS, HEALTH, HEALTH_TREND
from review.insights.reports.holdouts import HOLDOUTS
from review.insights.reports.learning import CALIBRATION, SCORES, THRESHOLDS

TABLES = {
    table.name: table
    for table in (
        *(FIELDS, FIELD_TREND, HOLDOUTS, HEALTH, HEALTH_TREND, AUDITS),
        *(ORIGINS, GROWTH, CALIBRATION, THRESHOLDS, SCORES),
    )
}
