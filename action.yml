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
runs:
  using: composite
  steps:
    - shell: bash
      run: bash "$GITHUB_ACTION_PATH/scripts/action"
      env:
        ACTION_REF: ${{ github.action_ref }}
        ACTION_REPOSITORY: ${{ github.action_repository }}
        GH_TOKEN: ${{ github.token }}
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_PATH: ${{ inputs.path }}
