"""The bytes of files: mapped, in archives, and watched for changes."""
