package onebit.os.testing;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import onebit.os.debian.Deb;
import onebit.os.debian.Stanza;
import onebit.os.format.Tar;
import onebit.os.tree.Content;
import onebit.os.tree.Meta;
import onebit.os.tree.Node;
import onebit.os.tree.Tree;

/** A small Debian package, made up for a test. */
public final class TestDeb {
    public final Tree.Builder files = Tree.builder();

    private final String name;
    private final String version;
    private final Tree.Builder control = Tree.builder();
    private final StringBuilder fields = new StringBuilder();

    public TestDeb(String name, String version) {
        this.name = name;
        this.version = version;
    }

    public TestDeb field(String field, String value) {
        fields.append(field).append(": ").append(value).append('\n');
        return this;
    }

    public TestDeb script(String script, String body) {
        control.program("/" + script, Content.of("#!/bin/sh\nset -e\n" + body + "\n"));
        return this;
    }

    public TestDeb triggers(String line) {
        control.file("/triggers", line + "\n");
        return this;
    }

    public TestDeb file(String path, int mode, String text) {
        files.put(path, new Node.File(Meta.of(mode, 0, 0), Content.of(text)));
        return this;
    }

    public Stanza stanza() {
        return new Stanza(
                "Package: %s\nVersion: %s\nArchitecture: amd64\nMaintainer: 1bit OS tests\n%sDescription: made for a test\n"
                        .formatted(name, version, fields));
    }

    /** Returns the file, NAME_VERSION_amd64.deb. */
    public Path writeTo(Path folder) throws IOException {
        var file = Files.createDirectories(folder)
                .resolve("%s_%s_amd64.deb".formatted(name, version.replaceFirst(".*:", "")));
        control.file("/control", stanza().text() + "\n");
        new Deb(control.build(), new Tar.Archive(files.build(), Map.of())).write(file, Shared.DATE);
        return file;
    }
}
