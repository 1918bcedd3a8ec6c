from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0005_audit_by_time"),
        ("profiles", "0001_initial"),
    ]

    operations = [
        migrations.AddIndex(
            model_name="usage",
            index=models.Index(
                models.F("tenant"),
                models.F("purpose"),
                models.F("created_at"),
                name="usage_by_purpose",
            ),
        ),
    ]
