from review.models.staff import Invitation, Membership, Role, SignInLink

__all__ = ["Invitation", "Membership", "Role", "SignInLink"]
