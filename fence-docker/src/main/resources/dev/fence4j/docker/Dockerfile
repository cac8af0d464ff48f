# The image that agents run in. Edit it freely: only an untouched copy is upgraded.
#
# It is built with no context, so COPY has nothing to copy. Install outside the home folder, which
# a launch replaces, and for any user id. The agents are not pinned: refresh the image to update them.
FROM node:22-trixie-slim

RUN apt-get update \
 && apt-get install -y --no-install-recommends \
      ca-certificates curl gh git glab jq less make openssh-client procps python3 ripgrep \
 && rm -rf /var/lib/apt/lists/*

RUN npm install --global \
      @anthropic-ai/claude-code \
      @github/copilot \
      @google/gemini-cli \
      @earendil-works/pi-coding-agent \
      @openai/codex \
      opencode-ai \
 && npm cache clean --force

# With these, one `gh auth login` or `glab auth login` is enough to push over HTTPS. Some engines
# show a mounted repository as another user's, which git would refuse.
RUN git config --system credential.https://github.com.helper '!gh auth git-credential' \
 && git config --system credential.https://gist.github.com.helper '!gh auth git-credential' \
 && git config --system credential.https://gitlab.com.helper '!glab auth git-credential' \
 && git config --system safe.directory '*'

# An agent that updated itself would lose the update with its container.
ENV DISABLE_AUTOUPDATER=1 LANG=C.UTF-8
