"""A child process imports this in place of Soar's module. It replaces itself with the stand-in."""

import tercel.sml

tercel.sml.install()
