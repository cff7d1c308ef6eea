#include "project/load_exact.h"

#include "project/effects/effects.h"
#include "project/sqlmesh/exact.h"

// Rendering runs the new side's code, so the new side has no say. It cannot start from a commit
// that the base branch has since gone back on, nor bring along a folder that passes for the old
// side.
static bool base_branch_consents(const Side *old_side, const Side *new_side, const char *base_tip) {
    if (!base_tip || !old_side->settings.exact || old_side->content != CONTENT_SQLMESH ||
        new_side->content != CONTENT_SQLMESH) {
        return false;
    }
    Side tip = {.pool = old_side->pool, .place = old_side->place, .diagnostics = &(Diagnostics){0}};
    tip.place.revision = base_tip;
    bool consents = side_open(&tip, NULL) && tip.settings.exact;
    side_close(&tip);
    return consents;
}

static Project *render(const Side *side, const Project *read, const LoadOptions *options,
                       Severity severity) {
    ProjectPlace place = side->place;
    place.paths = place.path_count == 1 ? &side->root : place.paths;
    Project *project =
        sqlmesh_render(side->pool, place, read, options, severity, side->diagnostics);
    if (project) {
        DataRoots roots = {0};
        EACH (Files *const, root, side->roots) {
            PUSH(pool_worker(side->pool)->arena, roots, (DataRoot){*root, ""});
        }
        project->root = read->root;
        effects_apply(side->pool, project, roots, NULL);
    }
    return project;
}

bool load_exactly(const Side *sides, Project **projects, size_t count, const LoadOptions *options) {
    if (options->no_exact ||
        !(options->exact ||
          (count == 2 && base_branch_consents(&sides[0], &sides[1], options->base_tip)))) {
        return true;
    }
    // The new side comes last, so that its code has not run when the old one is rendered.
    Project *rendered[2] = {NULL, NULL};
    bool all = true;
    for (size_t i = 0; i < count; i++) {
        // A change may be what mends the old side, and a colleague need not have SQLMesh.
        bool needed = options->exact && (i + 1 == count || sides[1].content != CONTENT_SQLMESH);
        if (sides[i].content == CONTENT_SQLMESH && (all || needed)) {
            rendered[i] =
                render(&sides[i], projects[i], options, needed ? SEVERITY_ERROR : SEVERITY_WARNING);
            all &= rendered[i] != NULL;
            if (needed && !rendered[i]) {
                return false;
            }
        }
    }
    for (size_t i = 0; all && i < count; i++) {
        projects[i] = rendered[i] ? rendered[i] : projects[i];
    }
    return true;
}
