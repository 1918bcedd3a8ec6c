from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from apps.core.rest import LineShape, Shape
from apps.learning import access
from apps.learning.models import Lesson, Status


class ReviewShape(Shape):
    id = serializers.IntegerField()
    conversation = serializers.IntegerField(allow_null=True, help_text="Null once it is deleted.")
    turn = serializers.IntegerField(source="turn_id")
    is_requested = serializers.BooleanField()
    status = serializers.ChoiceField(Status.choices)
    saved = serializers.IntegerField()
    rejected = serializers.IntegerField()
    note = serializers.CharField()
    input_tokens = serializers.IntegerField()
    cached_tokens = serializers.IntegerField()
    output_tokens = serializers.IntegerField()
    cost = serializers.DecimalField(20, 10, allow_null=True, help_text="In US dollars, if known.")
    created_at = serializers.DateTimeField()
    updated_at = serializers.DateTimeField()


class ReviewInput(Shape):
    conversation = serializers.IntegerField(source="conversation_id")


class CountsShape(Shape):
    reviews = serializers.IntegerField(read_only=True, help_text="Those that asked a model.")
    saved = serializers.IntegerField(read_only=True)
    rejected = serializers.IntegerField(read_only=True)
    failed = serializers.IntegerField(read_only=True, help_text="Time-outs included.")
    timed_out = serializers.IntegerField(read_only=True)
    skipped = serializers.IntegerField(read_only=True)
    waiting = serializers.IntegerField(read_only=True)


class LearningShape(CountsShape):
    enabled = serializers.BooleanField()
    calls_until_review = serializers.IntegerField(read_only=True)
    last_review = ReviewShape(read_only=True, allow_null=True)


class AccountCountsShape(CountsShape):
    email = serializers.CharField()


class OverviewShape(Shape):
    days = serializers.IntegerField()
    learners = serializers.IntegerField(help_text="Accounts that have learning on.")
    total = CountsShape()
    by_account = AccountCountsShape(many=True)


class LessonQuery(Shape):
    skill = serializers.IntegerField(source="revision__skill__id", required=False)
    review = serializers.IntegerField(source="review__id", required=False)


class LessonShape(Shape):
    id = serializers.IntegerField()
    review = serializers.IntegerField(source="review_id")
    skill = serializers.IntegerField(source="revision.skill_id")
    name = serializers.CharField(source="revision.name")
    version = serializers.IntegerField(source="revision.version")
    reason = serializers.CharField()
    is_current = serializers.BooleanField(help_text="Only then can it be undone.")
    is_undone = serializers.BooleanField()


class WholeLessonShape(LessonShape):
    changes = serializers.SerializerMethodField()

    @extend_schema_field(serializers.DictField(child=LineShape(many=True)))
    def get_changes(self, lesson: Lesson) -> dict[str, Any]:
        changes = access.compare_lesson(lesson)
        return {part: LineShape(lines, many=True).data for part, lines in changes.items()}
