from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("skills", "0004_plugin_skills"),
    ]

    operations = [
        migrations.AddField(
            model_name="revision",
            name="is_taken_over",
            field=models.BooleanField(db_default=False),
        ),
    ]
