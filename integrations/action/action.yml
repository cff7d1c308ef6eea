name: lineage
description: Say which models a pull request rebuilds, which it skips, and why

inputs:
  project:
    description: The project's folder. For a SQLMesh project with several roots, one on each line.
    default: .
  base:
    description: The branch or commit to compare with. By default, that of the pull request or push.
    default: ""
  old:
    description: A manifest, snapshot or folder to compare with, in place of git.
    default: ""
  fail-on:
    description: The gates that fail the step (broken, breaking, opaque, rebuild), with commas.
    default: broken
  arguments:
    description: Further flags for lineage diff, such as --dialect postgres.
    default: ""
  exact:
    description: >-
      Whether SQLMesh renders both sides, which runs the project's code. By default, as the base
      branch's lineage.yaml says.
    default: ""
  comment:
    description: Whether to keep a comment on the pull request.
    default: "true"
  token:
    description: The token that writes the comment.
    default: ${{ github.token }}
  comment-author:
    description: The login that the token writes as. Needed only for a GitHub App's token.
    default: ""
  wheel:
    description: A wheel to install, as pip names it, in place of building this action's own source.
    default: ""
  program:
    description: An installed lineage, in place of either.
    default: ""

outputs:
  rebuild:
    description: The number of models to rebuild.
    value: ${{ steps.report.outputs.rebuild }}
  skip:
    description: The number of models that changed, or have a changed ancestor, and can be skipped.
    value: ${{ steps.report.outputs.skip }}
  broken:
    description: The number of broken models.
    value: ${{ steps.report.outputs.broken }}
  json:
    description: The path of a file that holds the diff as JSON.
    value: ${{ steps.report.outputs.json }}
  selector:
    description: What to pass to dbt build --select.
    value: ${{ steps.report.outputs.selector }}
  full-refresh:
    description: Whether some of that needs --full-refresh.
    value: ${{ steps.report.outputs.full-refresh }}

# Inputs reach the script through its environment, so that no shell ever reads them.
runs:
  using: composite
  steps:
    - name: Build lineage
      if: inputs.program == '' && inputs.wheel == ''
      shell: bash
      run: '"$GITHUB_ACTION_PATH/../../dev" build'
    - name: Install the wheel
      if: inputs.program == '' && inputs.wheel != ''
      shell: bash
      run: |
        python3 -I -m venv "$RUNNER_TEMP/lineage-wheel"
        "$RUNNER_TEMP/lineage-wheel/bin/pip" install --quiet --only-binary :all: -- "$WHEEL"
      env:
        WHEEL: ${{ inputs.wheel }}
    - name: Report
      id: report
      shell: bash
      run: python3 -I "$GITHUB_ACTION_PATH/report.py"
      env:
        INPUT_PROJECT: ${{ inputs.project }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_OLD: ${{ inputs.old }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_ARGUMENTS: ${{ inputs.arguments }}
        INPUT_EXACT: ${{ inputs.exact }}
        INPUT_COMMENT: ${{ inputs.comment }}
        INPUT_TOKEN: ${{ inputs.token }}
        INPUT_COMMENT_AUTHOR: ${{ inputs.comment-author }}
        INPUT_WHEEL: ${{ inputs.wheel }}
        INPUT_PROGRAM: ${{ inputs.program }}
