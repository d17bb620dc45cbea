"""Django and Rails applications with no CI, run for real."""

import pytest

pytestmark = [pytest.mark.engine, pytest.mark.slow]

DJANGO = {
    "requirements.txt": "django\npsycopg[binary]\n",
    ".env.example": "SECRET_KEY=\nDB_USER=shop\n",
    "manage.py": """
        import os
        from django.core.management import execute_from_command_line
        os.environ.setdefault("DJANGO_SETTINGS_MODULE", "shop.settings")
        execute_from_command_line()
    """,
    "shop/__init__.py": "",
    "shop/static/shop.css": "",
    "shop/settings.py": """
        import os
        SECRET_KEY = os.environ["SECRET_KEY"]
        ALLOWED_HOSTS = ["127.0.0.1"]
        ROOT_URLCONF = "shop.urls"
        INSTALLED_APPS = ["django.contrib.staticfiles", "shop"]
        MIDDLEWARE = ["django.middleware.common.CommonMiddleware"]
        STATIC_URL, STATIC_ROOT = "/static/", "collected"
        STORAGES = {"staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.ManifestStaticFilesStorage"}}
        DATABASES = {
            "default": {
                "ENGINE": "django.db.backends.postgresql", "HOST": "db", "NAME": "shop", "USER": os.environ["DB_USER"]
            }
        }
    """,
    "shop/urls.py": """
        from django.http import HttpResponse
        from django.templatetags.static import static
        from django.urls import path
        urlpatterns = [path("", lambda request: HttpResponse(static("shop.css")))]
    """,
    "shop/tests.py": """
        from django.test import TestCase
        class Page(TestCase):
            def test_it_names_its_style_sheet(self):
                self.assertContains(self.client.get("/"), "/static/shop.")
    """,
}
RAILS = {
    ".sealrun.yml": {"packages": ["ruby-railties", "ruby-activerecord", "ruby-pg"]},
    "Gemfile": 'gem "railties"\ngem "activerecord"\ngem "pg"\ngem "minitest"\n',
    "Rakefile": 'require_relative "config/application"\nRails.application.load_tasks\n',
    "bin/rails": """
        #!/usr/bin/env ruby
        APP_PATH = File.expand_path("../config/application", __dir__)
        require "bundler/setup"
        require "rails/commands"
    """,
    "config.ru": "",
    "config/application.rb": """
        require "rails"
        require "active_record/railtie"
        require "rails/test_unit/railtie"
        class Shop < Rails::Application
          config.eager_load = false
        end
    """,
    "config/environment.rb": 'require_relative "application"\nRails.application.initialize!\n',
    "config/database.yml.example": "test: {adapter: postgresql, database: shop_test}\n",
    "db/migrate/1_create_items.rb": """
        class CreateItems < ActiveRecord::Migration[7.0]
          def change = create_table(:items) { |table| table.string :name }
        end
    """,
    "test/item_test.rb": """
        require_relative "../config/environment"
        require "minitest/autorun"
        class Item < ActiveRecord::Base; end
        class ItemTest < Minitest::Test
          def test_it_is_kept = assert_equal("pen", Item.create!(name: "pen").reload.name)
        end
    """,
}


def test_django_gets_its_variables_static_files_and_database(repo):
    run = repo.commit(DJANGO).run("--only", "tests", "--only", "runtime")
    assert (run.code, run.statuses[".:runtime:server"], run.check(".:tests")["tests"]["passed"]) == (0, "passed", 1), (
        run
    )
    assert (run := repo.commit({"shop/static/shop.css": None}).run()).code == 1, run


def test_rails_gets_its_settings_and_a_migrated_database(repo):
    run = repo.commit(RAILS).run()
    assert (run.code, run.check(".:tests")["tests"]["passed"]) == (0, 1), run
    broken = RAILS["db/migrate/1_create_items.rb"].replace(":name", ":title")
    assert (run := repo.commit({"db/migrate/1_create_items.rb": broken}).run()).code == 1, run
