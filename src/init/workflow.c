// The files that run `lineage diff` on each pull request.
#include "files/files.h"
#include "files/git.h"
#include "init/init.h"

#include <unistd.h>

#define PACKAGE "lineage-sql==" LINEAGE_VERSION

const char *const host_names[] = {"github", "gitlab", NULL};

static const char github[] =
    "name: lineage\n"
    "on: pull_request\n"
    "permissions:\n"
    "  contents: read\n"
    "  pull-requests: write\n"
    "concurrency: # so that an older run cannot overwrite a newer comment\n"
    "  group: lineage-${{ github.ref }}\n"
    "  cancel-in-progress: true\n"
    "env:\n"
    "  PACKAGE: " PACKAGE " # or the path or URL of a wheel\n"
    "jobs:\n"
    "  lineage:\n"
    "    runs-on: ubuntu-latest\n"
    "    steps:\n"
    "      - uses: actions/checkout@v4\n"
    "      - run: pipx install \"$PACKAGE\"\n"
    "%s"
    "      - run: lineage-github\n"
    "        env:\n"
    "          INPUT_PROJECT: \"%s\"\n"
    "          INPUT_FAIL_ON: broken\n"
    "          INPUT_TOKEN: ${{ github.token }}\n";

static const char github_packages[] = "      - run: pipx run --spec dbt-core dbt deps\n"
                                      "        working-directory: \"%s\"\n";

static const char gitlab[] =
    "lineage:\n"
    "  image: python:3.12\n"
    "  rules:\n"
    "    - if: $CI_PIPELINE_SOURCE == \"merge_request_event\"\n"
    "  variables:\n"
    "    GIT_DEPTH: \"0\"\n"
    "    PACKAGE: " PACKAGE " # or the path or URL of a wheel\n"
    "    PROJECT: \"%s\"\n"
    "  before_script:\n"
    "    - pip install \"$PACKAGE\"\n"
    "%s"
    "  script:\n"
    "    - set -- --project=\"$PROJECT\" --base=\"$CI_MERGE_REQUEST_DIFF_BASE_SHA\"\n"
    "    - lineage diff \"$@\" --format markdown > lineage.md\n"
    "    - lineage diff \"$@\" --fail-on broken\n"
    "  artifacts:\n"
    "    when: always\n"
    "    expose_as: lineage\n"
    "    paths: [lineage.md]\n";

static const char gitlab_packages[] =
    "    - pip install dbt-core && dbt deps --project-dir=\"$PROJECT\"\n";

static bool has(Arena *arena, const char *top, const char *path) {
    return access(path_join(arena, top, path), F_OK) == 0;
}

CodeHost host_of_repository(Arena *arena, const char *folder) {
    const char *origin = git_origin(arena, folder);
    bool names_github = origin && strstr(origin, "github");
    return (origin && strstr(origin, "gitlab")) ||
                   (!names_github && has(arena, folder, ".gitlab-ci.yml"))
               ? HOST_GITLAB
               : HOST_GITHUB;
}

const char *workflow_path(Arena *arena, CodeHost host, const char *top) {
    return host == HOST_GITHUB                 ? ".github/workflows/lineage.yml"
           : has(arena, top, ".gitlab-ci.yml") ? ".gitlab/lineage.yml"
                                               : ".gitlab-ci.yml";
}

// Both hosts expand `$` even in a quoted string.
static bool stays_text(const char *name) {
    for (const char *at = name; *at; at++) {
        if (strchr("\"\\$", *at) || (unsigned char)*at < ' ') {
            return false;
        }
    }
    return true;
}

Text workflow_text(Arena *arena, CodeHost host, const char *project, bool has_packages) {
    if (!stays_text(project)) {
        return text_of("");
    }
    if (host == HOST_GITLAB) {
        return text_of(text_format(arena, gitlab, project, has_packages ? gitlab_packages : ""));
    }
    const char *packages = has_packages ? text_format(arena, github_packages, project) : "";
    return text_of(text_format(arena, github, packages, project));
}
