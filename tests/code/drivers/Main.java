import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.Iterator;
import java.util.function.Supplier;

class Main {
    static final Iterator<String> lines =
        new BufferedReader(new InputStreamReader(System.in)).lines().iterator();

    static byte[] nextBytes() {
        String line = lines.next();
        if (line.equals("-")) return null;
        byte[] bytes = new byte[line.length() / 2];
        for (int i = 0; i < bytes.length; i++) {
            bytes[i] = (byte) Integer.parseInt(line.substring(2 * i, 2 * i + 2), 16);
        }
        return bytes;
    }

    static String next_text() {
        byte[] bytes = nextBytes();
        return bytes == null ? null : new String(bytes, StandardCharsets.UTF_8);
    }

    static double next_number() {
        return ByteBuffer.wrap(nextBytes()).order(ByteOrder.LITTLE_ENDIAN).getDouble();
    }

    static Boolean next_boolean() {
        double number = next_number();
        return Double.isNaN(number) ? null : Boolean.valueOf(number == 1);
    }

    static void show(Supplier<Object> call) {
        StringBuilder text = new StringBuilder();
        try {
            Object answer = call.get();
            if (answer instanceof double[]) {
                for (double number : (double[]) answer) text.append(number).append(' ');
            } else if (answer instanceof String) {
                text.append('t');
                for (byte b : ((String) answer).getBytes(StandardCharsets.UTF_8)) {
                    text.append(String.format("%02x", b));
                }
            } else {
                text.append(answer == null ? "none" : answer);
            }
        } catch (IllegalArgumentException error) {
            text.append("error");
        }
        System.out.print(text + " ");
    }
}
