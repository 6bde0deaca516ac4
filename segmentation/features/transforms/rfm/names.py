"""The words with which shops head their columns, each reduced to the English one that stands for it."""

import re
import unicodedata
from functools import lru_cache

from segmentation.core import phrases

_MEANINGS = {
    "customer": "cust client cliente buyer member kunde kunden kaufer klant klient клієнт клиент покупець",
    "user": "",
    "email": "mail correo courriel",
    "order": "bestellung bestell auftrag commande pedido ordine bestelling zamowienia замовлення "
    "заказ заказа",
    "invoice": "rechnung facture factura fatura fattura factuur faktury",
    "sale": "transaction trans txn receipt basket purchase beleg vente venta venda compra achat чек чека",
    "number": "id n nº no nr num key code nummer numero numer codigo # № номер код",
    "name": "",
    "amount": "amt revenue sales spend spent value betrag umsatz montant importe valor importo bedrag kwota",
    "total": "sum summe gesamt totale totaal extended сума сумма",
    "price": "cost preis prix precio preco prezzo prijs cena ціна цена",
    "unit": "per each einzel stuck unitaire unitario jednostkowa",
    "quantity": "qty units menge anzahl quantite qte cantidad quantidade quantita aantal ilosc "
    "кількість количество",
    "item": "items line product artikel article producto produto товару товара",
    "sold": "ordered purchased bought",
    "net": "gross netto brutto ht ttc",
    "paid": "payment payments financial zahlung paiement pago оплати оплаты",
    "usd": "eur gbp uah chf cad aud pln inr brl jpy грн",
    "converted": "",
    "billing": "",
    "currency": "wahrung devise moneda moeda valuta waluta валюта",
    "status": "statut estado stato статус",
    "state": "",
    "cancelled": "canceled cancellation cancel void voided storniert storno annule cancelado скасовано",
    "date": "datum fecha data дата day time timestamp",
    "created": "placed erstellt",
}
_FILLERS = {"of", "at", "on", "is", "the", "de", "du", "del", "do", "da", "di", "la", "am", "utc", "address"}


def _plain(word: str) -> str:
    """Without accents, which exports often drop."""
    return "".join(c for c in unicodedata.normalize("NFD", word) if not unicodedata.combining(c))


_WORDS = {_plain(word): meaning for meaning, words in _MEANINGS.items() for word in (meaning, *words.split())}
_WORD = "|".join(sorted(_WORDS, key=len, reverse=True))
_COMPOUND = re.compile(f"({_WORD})s?({_WORD})(?:s?({_WORD}))?")


@lru_cache(maxsize=1024)
def meanings(heading: str, *, remarks: bool = False) -> frozenset[str]:
    """ "Bestellnummer" and "Order ID" both give order and number. A word that is not known stays as it is.

    What stands in brackets, as in "Email (Billing)", counts only with `remarks`.
    """
    text = heading if remarks else re.sub(r"(?<=.)\(.*\)", "", heading)
    found: set[str] = set()
    for word in map(_plain, phrases.words(re.sub(r"(?i)\be-mail", "email", text))):
        compound = None if word in _WORDS else _COMPOUND.fullmatch(word)
        found.update(_WORDS.get(part, part) for part in (compound.groups() if compound else [word]) if part)
    return frozenset(found - _FILLERS)
