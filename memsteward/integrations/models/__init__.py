from memsteward.integrations.models.tokens import McpToken
from memsteward.integrations.models.webhooks import Delivery, Webhook

__all__ = ["Delivery", "McpToken", "Webhook"]
