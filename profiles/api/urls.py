from django.urls import path

from profiles.api import events, feedback, intakes, memories, policy, questions, recall, users

urlpatterns = [
    # Routes are tried in order, and these two run before every reply.
    path("recall", recall.RecallView.as_view()),
    path("profile", recall.ProfileView.as_view()),
    path("messages", intakes.Messages.as_view()),
    path("intakes/<uuid:intake_id>", intakes.IntakeDetail.as_view()),
    path("intakes/<uuid:intake_id>/retry", intakes.IntakeRetry.as_view()),
    path("events", events.Events.as_view()),
    path("events/reconciliation", events.EventReconciliation.as_view()),
    path("memories", memories.MemoryList.as_view()),
    path("memories/<uuid:memory_id>", memories.MemoryDetail.as_view()),
    path("memories/<uuid:memory_id>/history", memories.MemoryHistory.as_view()),
    path("questions", questions.QuestionList.as_view()),
    path("questions/<uuid:question_id>/answer", questions.QuestionAnswer.as_view()),
    path("profile/graph", recall.GraphView.as_view()),
    path("feedback", feedback.FeedbackView.as_view()),
    path("users/merge", users.UserMerge.as_view()),
    path("policy", policy.PolicyDetail.as_view()),
    path("policy/reevaluation", policy.Reevaluation.as_view()),
]
