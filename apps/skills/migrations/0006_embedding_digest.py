from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("skills", "0005_taken_over_revisions"),
    ]

    operations = [
        migrations.AddField(
            model_name="embedding",
            name="digest",
            field=models.CharField(default="", max_length=64),
        ),
    ]
