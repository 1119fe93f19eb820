package onebit.os.gguf;

import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A tiny model of the llama architecture whose weights are set so that it continues the alphabet: after "m" it says
 * "nopqrstuvwxyz". It proves that an engine loads, computes and streams. It is not a language model.
 */
public final class ProbeModel {
    public static final String NAME = "probe";
    public static final String PATH = "/usr/share/1bit-os/probe.gguf";

    private static final String ALPHABET = "abcdefghijklmnopqrstuvwxyz";
    private static final List<String> SPECIAL_TOKENS = List.of("<unk>", "<s>", "</s>");
    private static final int END_TOKEN = 2;
    private static final int TOKENS = SPECIAL_TOKENS.size() + 256;
    private static final int WIDTH = 256;
    private static final int FEED_FORWARD_WIDTH = 512;
    private static final int BLOCKS = 2;
    private static final int HEADS = 2;
    private static final float OUTPUT_SCALE = 0.25f;
    private static final float NOISE = 0.01f;

    // The algorithm of java.util.Random is part of its specification, so these weights never change.
    private final Random random = new Random(1);

    private ProbeModel() {}

    public static byte[] gguf() {
        return new ProbeModel().write();
    }

    /** What it answers to a prompt that ends in this lower-case letter. */
    public static String answerAfter(char letter) {
        return ALPHABET.substring(ALPHABET.indexOf(letter) + 1);
    }

    /** A letter whose answer is long enough to arrive in several pieces. */
    public static char randomLetter() {
        return ALPHABET.charAt(ThreadLocalRandom.current().nextInt(ALPHABET.length() - 5));
    }

    private byte[] write() {
        var gguf = describe(new GgufWriter());
        // Row 0 stands for everything that is not a letter; row n for the nth letter.
        var meanings = signs(ALPHABET.length() + 1, WIDTH, 1);
        var embeddings = new float[TOKENS][];
        Arrays.fill(embeddings, meanings[0]);
        var output = new float[TOKENS][WIDTH];
        for (int place = 0; place <= ALPHABET.length(); place++) {
            int next = END_TOKEN;
            if (place < ALPHABET.length()) {
                next = tokenOf(ALPHABET.charAt(place));
                embeddings[next] = meanings[place + 1];
                embeddings[tokenOf(Character.toUpperCase(ALPHABET.charAt(place)))] = meanings[place + 1];
            }
            // The blocks barely change an embedding, so the row that copies it scores highest by far.
            for (int column = 0; column < WIDTH; column++) {
                output[next][column] = OUTPUT_SCALE * meanings[place][column];
            }
        }
        gguf.matrix("token_embd.weight", embeddings)
                .vector("output_norm.weight", ones())
                .matrix("output.weight", output);
        for (int block = 0; block < BLOCKS; block++) {
            addBlock(gguf, "blk." + block + ".");
        }
        return gguf.toBytes();
    }

    private static GgufWriter describe(GgufWriter gguf) {
        var bytes = IntStream.range(0, 256).mapToObj("<0x%02X>"::formatted);
        // Unknown, control, control, then bytes.
        var types = Stream.concat(Stream.of(2, 3, 3), Collections.nCopies(256, 6).stream());
        return gguf.put("general.architecture", "llama")
                .put("general.name", NAME)
                .put("general.file_type", 1)
                .put("llama.context_length", 8192)
                .put("llama.embedding_length", WIDTH)
                .put("llama.feed_forward_length", FEED_FORWARD_WIDTH)
                .put("llama.block_count", BLOCKS)
                .put("llama.attention.head_count", HEADS)
                .put("llama.attention.head_count_kv", HEADS)
                .put("llama.attention.layer_norm_rms_epsilon", 1e-5f)
                .put("tokenizer.ggml.model", "llama")
                .putStrings(
                        "tokenizer.ggml.tokens",
                        Stream.concat(SPECIAL_TOKENS.stream(), bytes).toList())
                .putInts("tokenizer.ggml.token_type", types.toList())
                .put("tokenizer.ggml.unknown_token_id", 0)
                .put("tokenizer.ggml.bos_token_id", 1)
                .put("tokenizer.ggml.eos_token_id", END_TOKEN)
                .put("tokenizer.ggml.add_space_prefix", false)
                // Nothing may follow the user's last letter.
                .put("tokenizer.chat_template", "{% for message in messages %}{{ message['content'] }}{% endfor %}");
    }

    private void addBlock(GgufWriter gguf, String prefix) {
        gguf.vector(prefix + "attn_norm.weight", ones()).vector(prefix + "ffn_norm.weight", ones());
        for (var name : List.of("attn_q", "attn_k", "attn_v", "attn_output")) {
            gguf.matrix(prefix + name + ".weight", signs(WIDTH, WIDTH, NOISE));
        }
        gguf.matrix(prefix + "ffn_gate.weight", signs(FEED_FORWARD_WIDTH, WIDTH, NOISE))
                .matrix(prefix + "ffn_up.weight", signs(FEED_FORWARD_WIDTH, WIDTH, NOISE))
                .matrix(prefix + "ffn_down.weight", signs(WIDTH, FEED_FORWARD_WIDTH, NOISE));
    }

    private float[][] signs(int rows, int columns, float size) {
        var matrix = new float[rows][columns];
        for (var row : matrix) {
            for (int column = 0; column < columns; column++) {
                row[column] = random.nextBoolean() ? size : -size;
            }
        }
        return matrix;
    }

    private static float[] ones() {
        var ones = new float[WIDTH];
        Arrays.fill(ones, 1);
        return ones;
    }

    private static int tokenOf(char character) {
        return SPECIAL_TOKENS.size() + character;
    }
}
