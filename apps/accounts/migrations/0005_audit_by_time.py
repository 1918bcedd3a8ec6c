import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0004_own_words"),
    ]

    operations = [
        migrations.RemoveIndex(
            model_name="auditentry",
            name="audit_newest",
        ),
        migrations.AlterField(
            model_name="auditentry",
            name="tenant",
            field=models.ForeignKey(
                db_index=False,
                editable=False,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="accounts.tenant",
            ),
        ),
        migrations.AddIndex(
            model_name="auditentry",
            index=models.Index(
                models.F("tenant"), models.F("created_at"), models.F("id"), name="audit_by_time"
            ),
        ),
        migrations.AddIndex(
            model_name="auditentry",
            index=models.Index(
                models.F("tenant"),
                models.F("interface"),
                models.F("created_at"),
                models.F("id"),
                name="audit_by_interface",
            ),
        ),
    ]
