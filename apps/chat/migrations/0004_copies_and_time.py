from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0005_audit_by_time"),
        ("chat", "0003_turn_rehearsal"),
    ]

    operations = [
        migrations.AddField(
            model_name="turn",
            name="is_copy",
            field=models.BooleanField(db_default=False, default=False),
        ),
        migrations.AddIndex(
            model_name="turn",
            index=models.Index(models.F("tenant"), models.F("created_at"), name="turn_by_time"),
        ),
    ]
