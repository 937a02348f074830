"""Launch, sign in, observe, locate and act. The only package that uses Playwright."""
