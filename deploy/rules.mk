# make test-deploy   nginx before two daemons, and the systemd unit against a trace of the daemon
# make test-image    builds the image on a debootstrap base and sends it requests; it needs root

.PHONY: test-deploy test-image lint-manifests lint-dockerfile

TEST_NEEDS += strace=command:strace systemd=command:systemd-analyze
LINT_NEEDS += $(NPM_NEEDS)
IMAGE_NEEDS = $(TEST_NEEDS) buildah=command:buildah debootstrap=command:debootstrap \
    libcap2-bin=command:capsh iproute2=command:ip

suites: test-deploy
linters: lint-manifests lint-dockerfile

# Installing nginx would start a web server, so its package is only unpacked.
NGINX_PATH = $(PATH):/usr/sbin:$(abspath $(BUILD))/nginx/usr/sbin

# A sanitizer makes system calls of its own, and cannot look for leaks under strace.
test-deploy: $(BUILD)/bagld $(BUILD)/bagl-worker
	@PATH='$(NGINX_PATH)' $(PACKAGES) unpack $(BUILD)/nginx nginx=command:nginx
	@PATH='$(NGINX_PATH)' deploy/tests/run $(BUILD) test_proxy $(if $(SANITIZERS),,test_unit)

test-image:
	@$(PACKAGES) install $(IMAGE_NEEDS)
	@$(MAKE) $(BUILD)/flags
	deploy/tests/build-image $(BUILD)/image
	deploy/tests/run $(BUILD) test_image

# The Dockerfile names its packages itself, so that a change of source does not install them again.
lint-dockerfile:
	@for need in $(BUILD_NEEDS) $(LLVM_NEEDS); do grep -qwF -e "$${need%%=*}" deploy/Dockerfile || \
	    { echo "deploy/Dockerfile does not install $${need%%=*}" >&2; exit 1; }; done

MANIFEST_CHECK = deploy/tests/schema

$(MANIFEST_CHECK)/node_modules/.package-lock.json: $(MANIFEST_CHECK)/package-lock.json
	$(call say,NPM)
	$(Q)cd $(MANIFEST_CHECK) && npm ci --include=dev --ignore-scripts --loglevel=error
	@touch $@

lint-manifests: $(MANIFEST_CHECK)/node_modules/.package-lock.json
	@cd $(MANIFEST_CHECK) && node_modules/.bin/eslint . && node --test manifests.test.js
