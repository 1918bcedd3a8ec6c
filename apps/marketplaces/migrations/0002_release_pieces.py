import django.db.models.deletion
from django.db import migrations, models

import apps.core.row_security


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0005_audit_by_time"),
        ("marketplaces", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Piece",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("start", models.PositiveBigIntegerField()),
                ("data", models.BinaryField()),
                (
                    "release",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="pieces",
                        to="marketplaces.release",
                    ),
                ),
                (
                    "tenant",
                    models.ForeignKey(
                        editable=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="accounts.tenant",
                    ),
                ),
            ],
            options={
                "abstract": False,
                "constraints": [
                    apps.core.row_security.TenantPolicy(name="marketplaces_piece_tenant"),
                    models.UniqueConstraint(
                        models.F("release"), models.F("start"), name="release_piece_unique"
                    ),
                ],
            },
        ),
        # So that going back can add the column before it is filled.
        migrations.AlterField("release", "data", models.BinaryField(null=True)),
        migrations.RunSQL(
            """
            INSERT INTO marketplaces_piece (tenant_id, release_id, start, data)
            SELECT tenant_id, id, start, substring(data FROM start + 1 FOR 4194304)
            FROM marketplaces_release, generate_series(0, length(data) - 1, 4194304) AS start
            """,
            """
            UPDATE marketplaces_release AS release SET data = (
                SELECT string_agg(data, '' ORDER BY start) FROM marketplaces_piece
                WHERE release_id = release.id
            )
            """,
        ),
        migrations.RemoveField("release", "data"),
    ]
