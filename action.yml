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
  add-providers:
    description: Whether to run `foreplan schema add` before the check. It downloads and runs the providers that the files name, so do not use it on untrusted code in a job that has secrets
    default: "false"
  add-providers-args:
    description: Further flags for `foreplan schema add`, separated by white space
    default: ""
  cache:
    description: Whether to keep the downloaded modules, the added schemas, and a binary that was built from a pinned commit, in the repository's Actions cache
    default: "true"
  diff:
    description: A revision, such as `origin/main...`. What the edits since then would destroy goes into the job summary. Missing history is fetched
    default: ""
  comment:
    description: "Whether to keep one comment with the result of `diff` on the pull request. The job needs the permission `pull-requests: write`"
    default: "false"
runs:
  using: composite
  steps:
    - id: setup
      shell: bash
      # The key of the modules changes each week, so that a version range or a branch does not stay at its first download.
      # The key of the schemas changes each month, which drops the provider versions that are no longer in use.
      # A build is cached only for a commit, because a branch or a tag can move.
      run: |
        case "$RUNNER_OS" in
          Windows) usual=$LOCALAPPDATA ;;
          macOS) usual=$HOME/Library/Caches ;;
          *) usual=${XDG_CACHE_HOME:-$HOME/.cache} ;;
        esac
        {
          echo "ref=$ACTION_REF"
          echo "repository=$ACTION_REPOSITORY"
          if [ "$INPUT_CACHE" = true ] && [ "$INPUT_FETCH" = true ]; then
            echo "modules-folder=${FOREPLAN_CACHE_DIR:-$usual/foreplan}/modules"
            echo "modules-key=foreplan-modules-$RUNNER_OS-$(date -u +%G-%V)"
          fi
          if [ "$INPUT_CACHE" = true ] && [ "$INPUT_ADD_PROVIDERS" = true ]; then
            scope=$(echo "$ACTION_REF $INPUT_PATH" | cksum | cut -d ' ' -f 1)
            echo "schemas-folder=${FOREPLAN_CACHE_DIR:-$usual/foreplan}/schemas"
            echo "schemas-key=foreplan-schemas-$RUNNER_OS-$scope-$(date -u +%Y-%m)"
          fi
          if [ "$INPUT_CACHE" = true ] && [[ $ACTION_REF =~ ^[0-9a-f]{40}$ ]]; then
            echo "build-folder=$RUNNER_TEMP/foreplan-$ACTION_REF"
            echo "build-key=foreplan-build-${ImageOS:-$RUNNER_OS}-$RUNNER_ARCH-$ACTION_REF"
          fi
        } >>"$GITHUB_OUTPUT"
      env:
        ACTION_REF: ${{ github.action_ref }}
        ACTION_REPOSITORY: ${{ github.action_repository }}
        INPUT_ADD_PROVIDERS: ${{ inputs.add-providers }}
        INPUT_CACHE: ${{ inputs.cache }}
        INPUT_FETCH: ${{ inputs.fetch }}
        INPUT_PATH: ${{ inputs.path }}
    - if: steps.setup.outputs.build-key
      uses: actions/cache/restore@v6
      with:
        path: ${{ steps.setup.outputs.build-folder }}
        key: ${{ steps.setup.outputs.build-key }}
    - id: restored
      if: steps.setup.outputs.modules-key
      uses: actions/cache/restore@v6
      with:
        path: ${{ steps.setup.outputs.modules-folder }}
        key: ${{ steps.setup.outputs.modules-key }}-${{ hashFiles('**/*.tf', '**/*.tofu', '**/*.tf.json', '**/*.hcl') }}
        restore-keys: ${{ steps.setup.outputs.modules-key }}-
    - if: steps.setup.outputs.schemas-key
      uses: actions/cache/restore@v6
      with:
        path: ${{ steps.setup.outputs.schemas-folder }}
        key: ${{ steps.setup.outputs.schemas-key }}
        restore-keys: ${{ steps.setup.outputs.schemas-key }}-
    - id: check
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/scripts/action"
      env:
        ACTION_REF: ${{ steps.setup.outputs.ref }}
        ACTION_REPOSITORY: ${{ steps.setup.outputs.repository }}
        BUILD_FOLDER: ${{ steps.setup.outputs.build-folder }}
        DEFAULT_BRANCH: ${{ github.event.repository.default_branch }}
        GH_TOKEN: ${{ github.token }}
        INPUT_ADD_PROVIDERS: ${{ inputs.add-providers }}
        INPUT_ADD_PROVIDERS_ARGS: ${{ inputs.add-providers-args }}
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_COMMENT: ${{ inputs.comment }}
        INPUT_DIFF: ${{ inputs.diff }}
        INPUT_FETCH: ${{ inputs.fetch }}
        INPUT_PATH: ${{ inputs.path }}
        MODULES_FOLDER: ${{ steps.setup.outputs.modules-folder }}
        PREVIOUS_COMMIT: ${{ github.event.before || github.event.merge_group.base_sha }}
        PULL_REQUEST: ${{ github.event.pull_request.number }}
        SCHEMAS_FOLDER: ${{ steps.setup.outputs.schemas-folder }}
    # These steps also run if the check has findings. `actions/cache` by itself saves nothing after a failure.
    - if: ${{ !cancelled() && steps.check.outputs.built && steps.setup.outputs.build-key }}
      uses: actions/cache/save@v6
      with:
        path: ${{ steps.setup.outputs.build-folder }}
        key: ${{ steps.setup.outputs.build-key }}
    - if: ${{ !cancelled() && steps.check.outputs.has-modules && steps.restored.outputs.cache-hit != 'true' }}
      uses: actions/cache/save@v6
      with:
        path: ${{ steps.setup.outputs.modules-folder }}
        key: ${{ steps.restored.outputs.cache-primary-key }}
    # An entry cannot be replaced, so each new content gets its own key.
    - if: ${{ !cancelled() && steps.check.outputs.new-schemas }}
      uses: actions/cache/save@v6
      with:
        path: ${{ steps.setup.outputs.schemas-folder }}
        key: ${{ steps.setup.outputs.schemas-key }}-${{ steps.check.outputs.new-schemas }}
