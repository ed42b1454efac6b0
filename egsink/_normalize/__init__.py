"""The one stage that changes a program without rules: sharing, and dropping what is unused."""
