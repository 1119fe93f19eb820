package onebit.os.testing;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import onebit.os.tree.Content;
import onebit.os.tree.Meta;
import onebit.os.tree.Node;
import onebit.os.tree.Tree;
import onebit.os.tree.TreePath;

/** Seeded random trees that favour the edges: exact block sizes, long and non-ASCII names, large folders, hard links. */
public final class RandomTrees {
    private static final int[] SIZES = {
        0, 1, 4031, 4032, 4033, 4095, 4096, 4097, 8191, 8192, 8193, 12_289, 262_143, 262_144, 262_145, 270_336, 800_000
    };
    private static final List<String> STEMS =
            List.of("a", "-", "+", "Z", "é", "模型", "😀", "\uFF21", "with space", ".hidden", "x".repeat(245));

    private final Random random;
    private final Tree.Builder tree = Tree.builder();
    private final List<String> folders = new ArrayList<>(List.of("/"));
    private int names;

    private RandomTrees(long seed) {
        random = new Random(seed);
    }

    public static Tree of(long seed) {
        var maker = new RandomTrees(seed);
        for (int left = 20 + maker.random.nextInt(60); left > 0; left--) {
            maker.addOne();
        }
        return maker.tree.build();
    }

    /** Runs of noise and of repeats, so that some pieces compress and some do not. */
    public static byte[] bytes(Random random, int size) {
        var bytes = new byte[size];
        random.nextBytes(bytes);
        for (int runs = random.nextInt(4); runs > 0 && size > 0; runs--) {
            int from = random.nextBoolean() ? 0 : random.nextInt(size);
            Arrays.fill(
                    bytes, from, random.nextBoolean() ? size : random.nextInt(from, size), (byte) random.nextInt(2));
        }
        return bytes;
    }

    private void addOne() {
        var path = newPath(folders.get(random.nextInt(folders.size())));
        switch (random.nextInt(12)) {
            case 0, 1 -> {
                tree.put(path, new Node.Folder(meta(0700)));
                if (path.length() < 600) {
                    folders.add(path);
                }
            }
            case 2 -> tree.put(path, new Node.Symlink(meta(0).withMode(0777), "../t".repeat(1 + random.nextInt(1020))));
            case 3 -> {
                var other = newPath("/");
                var file = new Node.File(meta(0400), content(), path.compareTo(other) < 0 ? path : other);
                tree.put(path, file).put(other, file);
            }
            case 4 -> {
                for (int left = random.nextInt(300); left > 0; left--) {
                    tree.file(newPath(path), "small");
                }
            }
            default -> tree.put(path, new Node.File(meta(0400), content()));
        }
    }

    private String newPath(String folder) {
        return TreePath.join(folder, STEMS.get(random.nextInt(STEMS.size())) + names++);
    }

    private Content content() {
        return Content.of(
                bytes(random, random.nextBoolean() ? SIZES[random.nextInt(SIZES.length)] : random.nextInt(20_000)));
    }

    private Meta meta(int atLeast) {
        return Meta.of(random.nextInt(010000) | atLeast, random.nextInt(3) * 40_000, random.nextInt(70_000));
    }
}
