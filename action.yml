name: Foreplan
description: Predicts what a Terraform or OpenTofu apply will get wrong, with no credentials or state
branding:
  icon: eye
  color: purple
inputs:
  path:
    description: The folder to check
    default: .
  args:
    description: Further flags for `foreplan check`, separated by white space
    default: ""
  fetch:
    description: Whether to download remote modules, so that they are checked too. One annotation lists whatever was not checked
    default: "true"
  cache:
    description: Whether to keep the downloaded modules in the repository's Actions cache
    default: "true"
  diff:
    description: A revision, such as `origin/main...`. What the edits since then would destroy goes into the job summary
    default: ""
runs:
  using: composite
  steps:
    - id: modules
      if: inputs.fetch == 'true' && inputs.cache == 'true'
      shell: bash
      # A new key each week, so that a version range or a branch does not stay at its first download.
      run: |
        case "$RUNNER_OS" in
          Windows) usual=$LOCALAPPDATA ;;
          macOS) usual=$HOME/Library/Caches ;;
          *) usual=${XDG_CACHE_HOME:-$HOME/.cache} ;;
        esac
        echo "folder=${FOREPLAN_CACHE_DIR:-$usual/foreplan}/modules" >>"$GITHUB_OUTPUT"
        echo "key=foreplan-modules-$RUNNER_OS-$(date -u +%G-%V)" >>"$GITHUB_OUTPUT"
    - id: restored
      if: steps.modules.outputs.key
      uses: actions/cache/restore@v4
      with:
        path: ${{ steps.modules.outputs.folder }}
        key: ${{ steps.modules.outputs.key }}-${{ hashFiles('**/*.tf', '**/*.tofu', '**/*.tf.json', '**/*.hcl') }}
        restore-keys: ${{ steps.modules.outputs.key }}-
    - shell: bash
      run: bash "$GITHUB_ACTION_PATH/scripts/action"
      env:
        ACTION_REF: ${{ github.action_ref }}
        ACTION_REPOSITORY: ${{ github.action_repository }}
        GH_TOKEN: ${{ github.token }}
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_DIFF: ${{ inputs.diff }}
        INPUT_FETCH: ${{ inputs.fetch }}
        INPUT_PATH: ${{ inputs.path }}
    # Also when the check has findings, which `actions/cache` by itself would take for a reason to save nothing.
    - if: ${{ !cancelled() && steps.modules.outputs.key && steps.restored.outputs.cache-hit != 'true' }}
      uses: actions/cache/save@v4
      with:
        path: ${{ steps.modules.outputs.folder }}
        key: ${{ steps.restored.outputs.cache-primary-key }}
