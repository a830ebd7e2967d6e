/* Sends one line back through the serial port of an ATmega328P. */
#include <avr/io.h>

int main(void)
{
    UBRR0 = 103;
    UCSR0B = _BV(RXEN0) | _BV(TXEN0);
    char c;
    do {
        loop_until_bit_is_set(UCSR0A, RXC0);
        c = UDR0;
        loop_until_bit_is_set(UCSR0A, UDRE0);
        UDR0 = c;
    } while (c != '\n');
    return 0;
}
