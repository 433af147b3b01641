# Paste at https://api.slack.com/apps under "Create New App", "From a manifest".
display_information:
  name: watcherd
  description: Says when a deploy that reported success did not work.
features:
  bot_user:
    display_name: watcherd
    always_online: false
  slash_commands:
    - command: /watcherd
      description: List the open alerts
      usage_hint: status
      should_escape: false
oauth_config:
  scopes:
    bot:
      # Posts and edits, only in channels that the app is invited to. It reads no message.
      - chat:write
      # Lets watcherd doctor see whether the app is in a public channel. Nothing else needs it.
      - channels:read
      # /watcherd status.
      - commands
      # Finds the author of a change by e-mail. Drop both with notify.lookup_by_email: false.
      - users:read
      - users:read.email
settings:
  interactivity:
    is_enabled: true
  socket_mode_enabled: true
  org_deploy_enabled: false
  token_rotation_enabled: false
